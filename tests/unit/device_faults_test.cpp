#include <gtest/gtest.h>

#include <atomic>
#include <fstream>
#include <graphynx/graphynx.hpp>

#include "backends/gpu/backend.hpp"
#include "backends/gpu/gpu.hpp"
#include "backends/opencl/api.hpp"
#include "io/file.hpp"
#include "jobs/registry.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx::gpu {
namespace {

// What the driver below is to do.
struct Mishap {
  // It fails the call that counts this down to 0.
  std::atomic<long> calls_left = 0;
  std::atomic<bool> is_shortage = false;
  std::atomic<bool> fails_to_load = false;
  std::atomic<std::size_t> largest_allocation = ~std::size_t{0};

  void at_call() {
    if (--calls_left != 0) return;
    if (is_shortage) throw DeviceFull("the injected shortage");
    throw DeviceError("the injected fault");
  }
} mishap;

class FailingQueue final : public Queue {
 public:
  explicit FailingQueue(std::unique_ptr<Queue> inner) : inner_(std::move(inner)) {}

  void upload(const Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
    tried().upload(to, offset, from, bytes);
  }
  void download(void* to, const Memory& from, std::size_t offset, std::size_t bytes) override {
    tried().download(to, from, offset, bytes);
  }
  void copy(const Memory& to, std::size_t to_offset, const Memory& from, std::size_t from_offset,
            std::size_t bytes) override {
    tried().copy(to, to_offset, from, from_offset, bytes);
  }
  void zero(const Memory& memory, std::size_t offset, std::size_t bytes) override {
    tried().zero(memory, offset, bytes);
  }
  void launch(const gpu::Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) override {
    tried().launch(kernel, grid, arguments);
  }
  void wait() override {
    inner_->wait();
    mishap.at_call();
  }
  std::unique_ptr<detail::Mark> mark() override { return inner_->mark(); }
  void wait_for(const detail::Mark& mark) override { inner_->wait_for(mark); }
  void* native_handle() const override { return inner_->native_handle(); }

 private:
  Queue& tried() {
    mishap.at_call();
    return *inner_;
  }

  std::unique_ptr<Queue> inner_;
};

class FailingDriver final : public Driver {
 public:
  const Dialect& dialect() const override { return inner_->dialect(); }
  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    if (bytes > mishap.largest_allocation) throw DeviceFull("the device is small");
    return tried().allocate(bytes);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override { return tried().allocate_pinned(bytes); }
  std::unique_ptr<Queue> make_queue(CommandLog* log) override {
    return std::make_unique<FailingQueue>(tried().make_queue(log));
  }
  std::unique_ptr<Module> compile(const std::string& source) override {
    if (mishap.fails_to_load.exchange(false)) throw DeviceError("the injected fault");
    return inner_->compile(source);
  }
  std::unique_ptr<Module> load(const std::string& binary) override { return inner_->load(binary); }

 private:
  Driver& tried() {
    mishap.at_call();
    return *inner_;
  }

  std::unique_ptr<Driver> inner_ = opencl::api().open(0);
};

class DeviceFaults : public testing::Test {
 protected:
  void SetUp() override {
    if (!opencl::api().list().at(0).usable) GTEST_SKIP() << "there is no OpenCL device";
    static const Api api{
        "failing", {}, opencl::api().batch_bytes, opencl::api().list, [](unsigned) -> std::unique_ptr<Driver> {
          return std::make_unique<FailingDriver>();
        }};
    static const std::shared_ptr<Backend> backend = make_backend(api);
    [[maybe_unused]] static const bool is_registered = (register_backend(backend), true);
    mishap.calls_left = 0;
    mishap.largest_allocation = ~std::size_t{0};
  }

  // It parses, rejects, joins with repeats, makes text, groups and sorts.
  Graph job(int rows) const {
    std::ofstream input(folder / "in.csv");
    input << "id,word\n";
    for (int id = 0; id < rows; ++id) input << (id % 97 == 5 ? "x" : "") << id << ",a long word " << id % 13 << '\n';
    input.close();
    std::ofstream(folder / "side.csv") << "k,v\n1,10\n1,11\n2,20\n";
    GraphBuilder builder;
    const Flow joined = builder.read(folder / "in.csv", {.types = {{"id", DType::i32}}, .rejects = out / "bad.csv"})
                            .derive({{"k", "id % 3"}, {"word", "upper(word)"}, {"y", "ln(id)"}})
                            .join(builder.read(folder / "side.csv"), {.key = {"k"}});
    joined.sort({"v desc"}).select({"id", "word", "y > 0 as z"}).write(out / "rows.csv");
    joined.aggregate({"word"}, {{"total", "sum(v)"}}).write(out / "groups.csv");
    return builder.build();
  }

  std::map<std::string, std::string> outputs() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(out))
      files[entry.path().filename()] = read_whole_file(entry);
    return files;
  }

  ScratchFolder scratch;
  std::filesystem::path folder = scratch.path();
  std::filesystem::path out = folder / "out";
};

TEST_F(DeviceFaults, AKernelThatFailedToLoadIsTriedAgain) {
  Gpu gpu(std::make_unique<FailingDriver>());
  const std::string source = "GX_KERNEL nothing(u64 count) {}";
  mishap.fails_to_load = true;
  EXPECT_THROW(gpu.compile(source).get(), DeviceError);
  EXPECT_EQ(gpu.compile(source).get()->kernel("nothing").name(), "nothing");
}

TEST_F(DeviceFaults, EachCallFailsInTurn) {
  const Graph graph = job(300);
  run(graph, {.device = "cpu"});
  const auto right = outputs();
  const std::map<std::string, std::string> earlier{{"rows.csv", "earlier"}};
  for (const bool is_shortage : {false, true}) {
    int failures = 0;
    long call = 0;
    do {
      std::filesystem::remove_all(out);
      std::filesystem::create_directory(out);
      std::ofstream(out / "rows.csv") << "earlier";
      // So that the allocations of a first run are among the calls.
      open_device("failing:0")->trim();
      mishap.is_shortage = is_shortage;
      mishap.calls_left = ++call;
      try {
        run(graph, {.device = "failing:0", .strict = true, .threads = 2, .batch_bytes = 3000});
        ASSERT_EQ(outputs(), right) << "call " << call;
      } catch (const DeviceError& error) {
        ++failures;
        ASSERT_NE(error.message().find("the injected"), std::string::npos) << error.what();
        ASSERT_EQ(outputs(), earlier) << "call " << call;
      }
    } while (mishap.calls_left <= 0);
    EXPECT_GT(call, 100);
    EXPECT_TRUE(is_shortage ? failures == 0 : failures > call / 2) << failures << " of " << call;
  }
}

TEST_F(DeviceFaults, ADeviceThatIsShortOfMemoryGetsSmallerBatches) {
  const Graph graph = job(60'000);
  run(graph, {.device = "cpu"});
  const auto right = outputs();
  open_device("failing:0")->trim();
  mishap.largest_allocation = 6'000'000;
  const Report report = run(graph, {.device = "failing:0", .strict = true});
  EXPECT_TRUE(outputs() == right);
  ASSERT_EQ(report.notes.size(), 1);
  EXPECT_TRUE(report.notes[0].starts_with("the device is small; so the run started over with --batch-bytes"));
  open_device("failing:0")->trim();
  mishap.largest_allocation = 100;
  EXPECT_THROW(run(graph, {.device = "failing:0"}), DeviceFull);
}

}  // namespace
}  // namespace graphynx::gpu
