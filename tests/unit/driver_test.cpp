#include "backends/gpu/driver.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <graphynx/error.hpp>
#include <numeric>
#include <thread>

#include "backends/cuda/api.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "backends/cuda_hip/vendor.hpp"
#include "backends/hip/api.hpp"
#include "backends/opencl/api.hpp"

namespace graphynx::gpu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Words = std::vector<std::uint64_t>;

// Between them these use every name of the prelude. Inputs come from memory so that no compiler folds them.
constexpr std::string_view kernels = R"(
GX_FN u32 never_called(u32 x) { return x; }
GX_OUTLINE_FN u32 never_called_either(u32 x) { return x; }
GX_OUTLINE_FN u64 plus(GX_GLOBAL const u64* word, u64 amount) { return *word + amount; }

GX_KERNEL add(GX_GLOBAL u8* GX_RESTRICT data, u64 count, u64 amount) {
  GX_GLOBAL u64* words = (GX_GLOBAL u64*)data;
  if (gx_thread() < count) words[gx_thread()] = plus(words + gx_thread(), amount);
}

GX_KERNEL mirror(GX_GLOBAL u8* data) {
  GX_SHARED u32 threads[GX_GROUP_SIZE];
  threads[gx_local_thread()] = gx_thread();
  gx_barrier();
  ((GX_GLOBAL u64*)data)[gx_thread()] = (u64)gx_group() << 32 | threads[GX_GROUP_SIZE - 1 - gx_local_thread()];
}

GX_KERNEL contend(GX_GLOBAL u8* data) {
  GX_GLOBAL u64* words = (GX_GLOBAL u64*)data;
  const u32 me = gx_thread();
  gx_atomic_add64(words + 0, gx_atomic_add32((GX_GLOBAL u32*)(words + 1), 1));
  gx_atomic_max32((GX_GLOBAL u32*)(words + 2), me << 22);
  gx_atomic_or32((GX_GLOBAL u32*)(words + 3), 1u << (me % 32));
  gx_fence();
  if (gx_atomic_cas32((GX_GLOBAL u32*)(words + 4), 0, 7) == 0) gx_atomic_add64(words + 5, 1UL << 40);
  gx_atomic_max64(words + 6, (u64)me << 54);
}

GX_KERNEL integers(GX_GLOBAL u8* data) {
  GX_GLOBAL u64* words = (GX_GLOBAL u64*)data;
  if (gx_thread() != 0) return;
  const u64 x = words[0];
  const bool negative = (i64)x < 0;
  words[0] = negative;
  words[1] = (u8)x, words[2] = (u16)x, words[3] = (u32)x;
  words[4] = (i8)x, words[5] = (i16)x, words[6] = (i32)x;
  words[7] = gx_clz64((u32)x), words[8] = gx_clz64(words[8]), words[9] = gx_mul_high64(x, x);
}

GX_KERNEL floats(GX_GLOBAL u8* data) {
  GX_GLOBAL u64* row = (GX_GLOBAL u64*)data + 8 * gx_thread();
  const f32 a = gx_bits_f32((u32)row[0]), b = gx_bits_f32((u32)row[1]);
  const f64 c = gx_bits_f64(row[2]), d = gx_bits_f64(row[3]);
  row[0] = gx_f32_bits(a / b), row[1] = gx_f32_bits(sqrt(a));
  row[2] = gx_f32_bits(a * b - a), row[3] = gx_f32_bits(fma(a, b, -a));
  row[4] = gx_f64_bits(c / d), row[5] = gx_f64_bits(sqrt(c));
  row[6] = gx_f64_bits(c * d - c), row[7] = gx_f64_bits(fma(c, d, -rint(c)));
}

GX_KERNEL vectors(GX_GLOBAL u8* data) {
  if (gx_thread() != 0) return;
  GX_GLOBAL f32x4* vector = (GX_GLOBAL f32x4*)data;
  f32x4 v = *vector;
  GX_UNROLL
  for (u32 i = 0; i < 3; ++i) v.x += v.y * v.z + v.w;
  *vector = v;
}
)";

std::string after_prelude(const Dialect& dialect, std::string_view code) {
  return std::string(dialect.prelude).append(code);
}

Words counting(std::size_t count, std::uint64_t first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

std::uint64_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }

// An entry of an API's list: a device, or the reason why there is none.
struct Listed {
  const Api* api;
  unsigned index;
  DeviceInfo info;

  friend void PrintTo(const Listed& listed, std::ostream* out) { *out << listed.info.name; }
};

std::vector<Listed> all_listed() {
  std::vector<Listed> all;
  for (const Api* api : {&cuda::api(), &hip::api(), &opencl::api()}) {
    unsigned index = 0;
    for (const DeviceInfo& info : api->list()) all.push_back({api, index++, info});
  }
  return all;
}

class DriverTest : public testing::TestWithParam<Listed> {
 protected:
  void SetUp() override {
    const auto& [api, index, info] = GetParam();
    if (!info.usable) GTEST_SKIP() << info.name << ": " << info.description;
    driver = api->open(index);
    queue = driver->make_queue(nullptr);
  }

  std::unique_ptr<Module> compile(std::string_view code) const {
    return driver->compile(after_prelude(driver->dialect(), code));
  }

  template <class T>
  std::unique_ptr<Memory> to_device(const std::vector<T>& values) const {
    auto memory = driver->allocate(values.size() * sizeof(T));
    queue->upload(*memory, 0, values.data(), memory->size());
    queue->wait();
    return memory;
  }

  template <class T = std::uint64_t>
  std::vector<T> to_host(const Memory& memory) const {
    std::vector<T> values(memory.size() / sizeof(T));
    queue->download(values.data(), memory, 0, memory.size());
    queue->wait();
    return values;
  }

  template <class T>
  std::vector<T> run(const std::string& kernel, std::size_t threads, const std::vector<T>& values) const {
    const auto module = compile(kernels);
    const auto memory = to_device(values);
    queue->launch(module->kernel(kernel), threads, {*memory});
    return to_host<T>(*memory);
  }

  std::unique_ptr<Driver> driver;
  std::unique_ptr<Queue> queue;
};

INSTANTIATE_TEST_SUITE_P(Devices, DriverTest, testing::ValuesIn(all_listed()), [](const auto& instance) {
  std::string name = instance.param.info.name;
  std::erase(name, ':');
  return name;
});

TEST_P(DriverTest, CommandsKeepTheirOrderAndOffsets) {
  const auto first = to_device(counting(6, 10));
  const auto second = to_device(counting(6, 20));
  const std::uint64_t word = 99;
  std::uint64_t fetched = 0;
  queue->upload(*first, 16, &word, 8);
  queue->copy(*second, 24, *first, 8, 16);
  queue->zero(*first, 8, 24);
  queue->download(&fetched, *second, 32, 8);
  queue->wait();
  EXPECT_EQ(fetched, 99U);
  EXPECT_THAT(to_host(*first), ElementsAre(10, 0, 0, 0, 14, 15));
  EXPECT_THAT(to_host(*second), ElementsAre(20, 21, 22, 11, 99, 25));
}

TEST_P(DriverTest, PinnedMemoryIsAlignedAndCarriesOddSizes) {
  constexpr std::size_t size = (1 << 20) + 3;
  const auto from = driver->allocate_pinned(size);
  const auto to = driver->allocate_pinned(size);
  ASSERT_EQ(from->bytes().size(), size);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(from->bytes().data()) % 64, 0U);
  for (std::size_t i = 0; i < size; ++i) from->bytes()[i] = static_cast<char>(i % 251);

  const auto memory = driver->allocate(size + 1);
  queue->upload(*memory, 1, from->bytes().data(), size);
  queue->download(to->bytes().data(), *memory, 1, size);
  queue->wait();
  EXPECT_TRUE(std::ranges::equal(from->bytes(), to->bytes()));
}

TEST_P(DriverTest, ACountOfZeroDoesNothing) {
  const auto module = compile(kernels);
  const auto empty = driver->allocate(0);
  const auto memory = to_device(Words{5});
  queue->upload(*empty, 0, nullptr, 0);
  queue->download(nullptr, *empty, 0, 0);
  queue->copy(*memory, 0, *empty, 0, 0);
  queue->zero(*memory, 0, 0);
  queue->launch(module->kernel("add"), 0, {*memory, 1, 1});
  EXPECT_THAT(to_host(*memory), ElementsAre(5));
  EXPECT_EQ(empty->size(), 0U);
  EXPECT_TRUE(driver->allocate_pinned(0)->bytes().empty());
}

TEST_P(DriverTest, RefusesRangesOutsideTheMemory) {
  const auto memory = driver->allocate(16);
  std::array<char, 16> host{};
  EXPECT_THROW(queue->upload(*memory, 8, host.data(), 9), InternalError);
  EXPECT_THROW(queue->download(host.data(), *memory, 17, 1), InternalError);
  EXPECT_THROW(queue->copy(*memory, 0, *memory, 12, 8), InternalError);
  EXPECT_THROW(queue->zero(*memory, 4, 8), InternalError);
}

TEST_P(DriverTest, TooLargeAnAllocationSaysWhatToLower) {
  EXPECT_THAT([&] { driver->allocate(std::size_t{1} << 46); }, ThrowsMessage<DeviceError>(HasSubstr("--batch-bytes")));
}

TEST_P(DriverTest, LaunchesWholeGroupsThatShareMemory) {
  const Words words = run("mirror", group_size + 1, Words(3 * group_size, 7));
  for (std::uint64_t thread = 0; thread < words.size(); ++thread) {
    const std::uint64_t group = thread / group_size;
    ASSERT_EQ(words[thread], group < 2 ? group << 32 | (thread ^ (group_size - 1)) : 7) << "thread " << thread;
  }
}

TEST_P(DriverTest, AtomicsAreUnsignedAndReturnTheOldValue) {
  EXPECT_THAT(run("contend", 1024, Words(7)),
              ElementsAre(1023 * 1024 / 2, 1024, 1023UL << 22, UINT32_MAX, 7, 1UL << 40, 1023UL << 54));
}

TEST_P(DriverTest, IntegersHaveTheirWidthsAndSigns) {
  Words words(10);
  words[0] = -2UL;
  EXPECT_THAT(run("integers", 1, words), ElementsAre(1, 0xfe, 0xfffe, 0xfffffffe, -2UL, -2UL, -2UL, 32, 64, -4UL));
}

TEST_P(DriverTest, FloatsMatchTheHostBitForBit) {
  constexpr std::size_t rows = 8 * group_size;
  Words inputs;
  Words expected;
  for (std::size_t row = 0; row < rows; ++row) {
    const double c = static_cast<double>(row + 1) / 7;
    const double d = 1 + 1 / (c + 3);
    const auto a = static_cast<float>(row % 2 == 0 ? c : c * 1e-41);  // Every other one is subnormal.
    const auto b = static_cast<float>(d);
    inputs.insert(inputs.end(), {bits(a), bits(b), bits(c), bits(d), 0, 0, 0, 0});
    expected.insert(expected.end(),
                    {bits(a / b), bits(std::sqrt(a)), bits(a * b - a), bits(std::fma(a, b, -a)), bits(c / d),
                     bits(std::sqrt(c)), bits(c * d - c), bits(std::fma(c, d, -std::rint(c)))});
  }
  const Words actual = run("floats", rows, inputs);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_EQ(actual[i], expected[i]) << "row " << i / 8 << ", result " << i % 8;
  }
}

TEST_P(DriverTest, VectorsHaveFourMembers) {
  EXPECT_THAT(run("vectors", 1, std::vector<float>{1, 2, 3, 4}), ElementsAre(31, 2, 3, 4));
}

TEST_P(DriverTest, ThreadsLaunchOneKernelOnTheirOwnQueues) {
  constexpr std::uint64_t count = 1000;
  constexpr std::uint64_t launches = 50;
  const auto module = compile(kernels);
  const auto work = [&](std::uint64_t amount) {
    Words words = counting(count);
    const auto memory = driver->allocate(8 * count);
    const auto own_queue = driver->make_queue(nullptr);
    own_queue->upload(*memory, 0, words.data(), memory->size());
    for (std::uint64_t i = 0; i < launches; ++i)
      own_queue->launch(module->kernel("add"), count, {*memory, count, amount});
    own_queue->download(words.data(), *memory, 0, memory->size());
    own_queue->wait();
    EXPECT_EQ(words, counting(count, launches * amount));
  };
  std::vector<std::jthread> threads(16);
  for (std::uint64_t i = 0; i < threads.size(); ++i) threads[i] = std::jthread(work, i << 33);
}

TEST_P(DriverTest, AQueueWithALogTimesEachCommandInOrder) {
  CommandLog log;
  const auto timed = driver->make_queue(&log);
  const auto memory = driver->allocate(4096);
  std::vector<char> bytes(4096);
  for (int round = 0; round < 2; ++round) {
    timed->upload(*memory, 0, bytes.data(), bytes.size());
    timed->zero(*memory, 0, 8);
    timed->download(bytes.data(), *memory, 0, bytes.size());
    timed->wait();
  }
  std::vector<std::string> names;
  for (const DeviceCommand& command : log) {
    names.push_back(command.name);
    EXPECT_LE(command.start, command.end);
  }
  EXPECT_THAT(names, testing::ElementsAre("upload", "zero", "download", "upload", "zero", "download"));
}

TEST_P(DriverTest, AQueueMovesBetweenThreads) {
  const auto memory = to_device(Words{1, 2});
  std::thread([&] { queue->zero(*memory, 0, 8); }).join();
  EXPECT_THAT(to_host(*memory), ElementsAre(0, 2));
}

TEST_P(DriverTest, AQueueOutlivesTheModulesItRan) {
  const auto memory = to_device(Words{0});
  for (const int value : {1, 2, 1}) {
    const auto module =
        compile("GX_KERNEL put(GX_GLOBAL u8* data) { if (gx_thread() == 0) *data = " + std::to_string(value) + "; }");
    queue->launch(module->kernel("put"), 1, {*memory});
    EXPECT_THAT(to_host(*memory), ElementsAre(value));
  }
}

TEST_P(DriverTest, ErrorsNameTheFaultyCode) {
  EXPECT_THAT([&] { compile("GX_KERNEL broken(u64 x) { x = undeclared_thing; }"); },
              ThrowsMessage<DeviceError>(HasSubstr("undeclared_thing")));
  EXPECT_THAT([&] { compile(kernels)->kernel("absent_kernel"); },
              ThrowsMessage<DeviceError>(HasSubstr("absent_kernel")));
}

TEST(DeviceList, DescribesEveryEntryAndRefusesToOpenTheUnusable) {
  for (const Listed& listed : all_listed()) {
    EXPECT_TRUE(listed.info.name.starts_with(listed.api->name));
    EXPECT_FALSE(listed.info.description.empty());
    if (!listed.info.usable) {
      EXPECT_THROW(listed.api->open(listed.index)->require_compiler(), DeviceError);
    }
  }
  EXPECT_THROW(cuda::api().open(1000), DeviceError);
  EXPECT_THROW(opencl::api().open(1000), DeviceError);
}

TEST(DeviceList, HasWhatTheTestEnvironmentInstalls) {
  const bool needs_opencl = std::getenv("GRAPHYNX_REQUIRE_OPENCL") != nullptr;
  const bool needs_nvrtc = std::getenv("GRAPHYNX_REQUIRE_NVRTC") != nullptr;
  if (!needs_opencl && !needs_nvrtc) GTEST_SKIP() << "not run by CTest in the test environment";
  const DeviceInfo first = opencl::api().list().front();
  EXPECT_TRUE(first.usable || !needs_opencl) << first.description;
  EXPECT_TRUE(cuda::have_compiler() || !needs_nvrtc);
}

class NvrtcTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::have_compiler()) GTEST_SKIP() << "NVRTC is not installed";
  }
};

TEST_F(NvrtcTest, CompilesEveryNameOfThePrelude) {
  for (const int sm : {75, 90}) {
    const std::string cubin = cuda::target_for(sm).compile(after_prelude(cuda_hip::dialect(), kernels));
    EXPECT_TRUE(cubin.starts_with("\177ELF"));
    EXPECT_THAT(cubin, HasSubstr(".text.contend"));
  }
}

TEST_F(NvrtcTest, AFailureCarriesTheLog) {
  EXPECT_THAT([] { cuda::target_for(90).compile("__global__ void broken() { undeclared_thing(); }"); },
              ThrowsMessage<DeviceError>(HasSubstr("undeclared_thing")));
}

TEST_F(NvrtcTest, AnUnknownArchitectureSaysWhatToInstall) {
  EXPECT_THAT([] { cuda::target_for(11).compile(""); },
              ThrowsMessage<DeviceError>(testing::AllOf(HasSubstr("sm_11"), HasSubstr("GRAPHYNX_NVRTC"))));
}

}  // namespace
}  // namespace graphynx::gpu
