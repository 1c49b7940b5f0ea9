// The host's side of CUDA and HIP, against a driver that only notes what it is asked.

#include <gmock/gmock.h>

#include <cstdlib>
#include <graphynx/resident.hpp>

#include "backends/cuda/nvrtc.hpp"
#include "backends/cuda_hip/context.hpp"
#include "backends/cuda_hip/driver.hpp"
#include "backends/gpu/allocation.hpp"
#include "backends/gpu/arrays/driver_queue.hpp"
#include "kernels/emitted.hpp"
#include "kernels/raw_sources.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

// A sanitizer has its own of each form, so all that our `delete` may meet are replaced.
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace graphynx::cuda_hip {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

struct Noted {
  std::vector<std::string_view> calls;
  std::vector<std::string> images;
  std::string last_function;
  gpu::GxPass last_pass{};
  u64 last_word = 0;
  std::size_t images_to_refuse = 0;
} noted;

Status note(std::string_view name) { return noted.calls.push_back(name), Status::success; }

// Any handle that it returns through its first parameter is made up.
template <class First, class... Others>
Status note(std::string_view name, First first, Others... /*others*/) {
  if (!name.ends_with("_context")) noted.calls.push_back(name);
  if constexpr (std::is_pointer_v<First> && std::is_pointer_v<std::remove_pointer_t<First>>)
    *first = reinterpret_cast<std::remove_pointer_t<First>>(&noted);
  return Status::success;
}

const EntryPoints& noting_driver() {
  static const EntryPoints table = [] {
    EntryPoints api{"CUDA", "", ""};
#define GX_ENTRY(name, ...) api.name = [](auto... arguments) { return note(#name, arguments...); };
#include "backends/cuda_hip/entry_points.def"
    api.error_string = [](Status, const char** text) { return *text = "refused", Status::success; };
    api.end_capture = [](StreamHandle, GraphHandle* graph) { return note("end_capture", graph); };
    api.load_module = [](ModuleHandle* module, const void* image) {
      noted.images.emplace_back(static_cast<const char*>(image));
      return noted.images.size() <= noted.images_to_refuse ? Status::invalid_value : note("load_module", module);
    };
    api.get_function = [](FunctionHandle* function, ModuleHandle, const char* name) {
      return noted.last_function = name, note("get_function", function);
    };
    api.launch = [](FunctionHandle function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                    StreamHandle, void** arguments, void**) {
      const auto* given = static_cast<const gpu::PassArguments*>(arguments[4]);
      noted.last_pass = given->pass;
      noted.last_word = given->words[0];
      return note("launch", function);
    };
    return api;
  }();
  return table;
}

constexpr Vendor noting{"cuda", noting_driver, [](DeviceHandle) { return cuda::target_for(90); }};

class CudaHost : public testing::Test {
 protected:
  void SetUp() override {
    noted = {};
    if (!cuda::have_compiler()) GTEST_SKIP() << "NVRTC is not installed";
  }

  static std::vector<std::string_view> calls_of(const std::function<void()>& action) {
    noted.calls.clear();
    action();
    return noted.calls;
  }

  gpu::Gpu gpu{make_driver(noting, 0)};
  Stream<Cuda> stream{gpu::make_array_queue(gpu, "cuda:0")};
};

struct Step {
  std::uint8_t by;
};
constexpr auto add = map<std::uint8_t, Step>("add", [](auto x, auto p) { return x + p.by; });

TEST_F(CudaHost, ANewValueCompilesNothingAndALaunchIsOneCall) {
  const graphynx::Kernel<add, Cuda> kernel(stream);
  const auto data = stream.allocate<std::uint8_t>(1'000'000);
  EXPECT_THAT(calls_of([&] { kernel.prepare({1}); }), ElementsAre("load_module", "get_function"));
  for (const std::uint8_t by : {0, 7, 255}) {
    EXPECT_THAT(calls_of([&] { kernel.launch(data, {by}); }), ElementsAre("launch"));
    EXPECT_EQ(noted.last_word, by);
  }
  static constexpr auto fused = fuse(add, add, add);
  graphynx::Kernel<fused, Cuda>(stream).prepare({1});
  EXPECT_THAT(calls_of([&] { graphynx::Kernel<fused, Cuda>(stream).launch(data, {2}); }), ElementsAre("launch"));
}

TEST_F(CudaHost, AWarmLaunchAllocatesNothingOnTheHost) {
  static constexpr auto running = add | scan(sum<std::uint8_t>("sum"));
  const graphynx::Kernel<running, Cuda> kernel(stream);
  const auto data = stream.allocate<std::uint8_t>(100'000);
  const auto out = stream.allocate<int>(100'000);
  const auto allocations_of_a_launch = [&] {
    noted.calls.clear();
    const std::size_t before = allocations;
    kernel.launch(data, out, {1});
    return allocations - before;
  };
  EXPECT_GT(allocations_of_a_launch(), 0U);
  EXPECT_EQ(allocations_of_a_launch(), 0U);
}

TEST_F(CudaHost, TheLastWindowOfAnArrayPastFourBillionEndsWithIt) {
  constexpr u64 length = (u64{1} << 32) + 5;
  graphynx::Kernel<add, Cuda>(stream).launch(stream.allocate<std::uint8_t>(length), {1});
  EXPECT_EQ(noted.last_pass.first + noted.last_pass.count, length);
  EXPECT_EQ(noted.last_pass.out, u64{1} << 32);
}

TEST_F(CudaHost, ARecordingIsAGraph) {
  const graphynx::Kernel<add, Cuda> kernel(stream);
  const auto data = stream.allocate<std::uint8_t>(10);
  kernel.prepare({1});
  std::optional<Recording> recording;
  const auto give = [&] {
    kernel.launch(data, {1});
    stream.copy(data.slice(0, 5), data.slice(5, 5));
  };
  EXPECT_THAT(calls_of([&] { recording = stream.record(give); }),
              ElementsAre("begin_capture", "launch", "copy", "end_capture", "instantiate_graph", "destroy_graph"));
  EXPECT_THAT(calls_of([&] { recording->replay(); }), ElementsAre("launch_graph"));
  EXPECT_THAT(calls_of([&] { recording.reset(); }), ElementsAre("destroy_ready_graph"));
  EXPECT_THAT(calls_of([&] { stream.wait_for(stream.event()); }),
              ElementsAre("create_event", "record_event", "wait_for_event", "destroy_event"));
}

TEST_F(CudaHost, BorrowedMemoryGoesBackOnlyAfterItsKernels) {
  const graphynx::Kernel<add, Cuda> kernel(stream);
  kernel.prepare({1});
  const auto borrow = [&](bool launches) {
    const auto lent = std::make_shared<gpu::DriverAllocation>(gpu, gpu.driver().borrow(256, 10));
    lent->owner = {nullptr, [](const void*) { note("give_back"); }};
    Column column(DType::u8);
    column.resident = std::make_shared<DeviceData>("cuda:0", detail::Region{lent, 0, 10});
    if (launches) kernel.launch(buffer_of<std::uint8_t>(column, stream), {1});
  };
  EXPECT_THAT(calls_of([&] { borrow(false); }), ElementsAre("give_back"));
  EXPECT_THAT(calls_of([&] { borrow(true); }), ElementsAre("launch", "synchronize_device", "give_back"));
}

TEST(CudaContext, ACallLeavesTheThreadOnTheDeviceThatItHad) {
  static char callers = 0;
  static ContextHandle current = nullptr;
  static ContextHandle in_the_call = nullptr;
  EntryPoints api = noting_driver();
  api.get_current_context = [](ContextHandle* context) { return *context = current, Status::success; };
  api.set_current_context = [](ContextHandle context) { return current = context, Status::success; };
  api.synchronize_device = [] { return in_the_call = current, Status::success; };
  current = reinterpret_cast<ContextHandle>(&callers);
  Context(api, 1).call("wait", &EntryPoints::synchronize_device);
  EXPECT_EQ(static_cast<void*>(in_the_call), &noted);
  EXPECT_EQ(static_cast<void*>(current), &callers);
}

TEST_F(CudaHost, RawSourceIsCompiledAndPtxIsNot) {
  const RawKernel<Cuda> compiled(test::turn_in_cuda, "turn", stream);
  const std::string ptx = "// by hand\n.version 8.0\n.target sm_75\n";
  const RawKernel<Cuda> given(ptx, "turn", stream);
  EXPECT_THAT(noted.images, ElementsAre(StartsWith("\177ELF"), ptx));
}

#ifdef GRAPHYNX_HAS_PTX
TEST_F(CudaHost, EmittedKernelsAreFoundInTheNewestImageThatLoads) {
  noted.images_to_refuse = 1;
  const auto expect_entry = [&](const auto& kernel, const auto& params) {
    kernel.prepare(params);
    EXPECT_THAT(noted.images.back(), HasSubstr(".entry " + noted.last_function + "("));
  };
  expect_entry(graphynx::Kernel<test::newton_root, Cuda>(stream), test::Newton{});
  EXPECT_THAT(noted.images, ElementsAre(HasSubstr(".target sm_90"), HasSubstr(".target sm_75")));
  expect_entry(graphynx::Kernel<test::common_divisor, Cuda>(stream), NoParams{});
  expect_entry(graphynx::Kernel<scan(test::common_divisor), Cuda>(stream), NoParams{});
}
#endif

#ifdef GRAPHYNX_HAS_HSACO
TEST_F(CudaHost, EmittedKernelsAreFoundForHipToo) {
  const Stream<Hip> on_hip(gpu::make_array_queue(gpu, "hip:0"));
  noted.images_to_refuse = 2;
  const graphynx::Kernel<test::newton_root, Hip> kernel(on_hip);
  EXPECT_THAT([&] { kernel.prepare({}); },
              testing::ThrowsMessage<DeviceError>(testing::AllOf(HasSubstr("for gfx90a"), HasSubstr("for gfx1100"))));
  kernel.prepare({});
  EXPECT_THAT(noted.images.back(), StartsWith("\177ELF"));
}
#endif

}  // namespace
}  // namespace graphynx::cuda_hip
