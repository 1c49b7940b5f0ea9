#include "kernels/streams.hpp"

#include <cstdlib>

#include "backends/gpu/arrays/driver_queue.hpp"
#include "backends/gpu/backend.hpp"
#include "backends/webgpu/array_queue.hpp"
#include "jobs/registry.hpp"

namespace graphynx::test {
namespace {

constexpr std::size_t window_bytes = 70'000;

std::shared_ptr<detail::Queue> queue_with_windows(const std::string& name) {
  if (gpu::Gpu* gpu = gpu::gpu_of(*open_device(name)))
    return gpu::make_array_queue(*gpu, name, window_bytes, 3 * gpu::tile_elements);
  static webgpu::GraphDevice* const lesser = [] {
    const webgpu::Framework framework = webgpu::Framework::shared();
    webgpu::Limits limits = framework.limits();
    limits.binding_bytes = window_bytes;
    limits.workgroups = 3;
    return new webgpu::GraphDevice(framework, framework.features(), limits);
  }();
  return webgpu::make_array_queue(*lesser, name);
}

}  // namespace

std::vector<std::string> OnEachStream::names() {
  return {"cpu",   "threads",  "opencl:0",        "opencl:0_windows", "cuda:0", "cuda:0_windows",
          "hip:0", "webgpu:0", "webgpu:0_windows"};
}

std::string OnEachStream::label(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, ':', '_');
  return name;
}

void OnEachStream::SetUp() {
  const std::string name = GetParam().substr(0, GetParam().find('_'));
  if (name == "cpu" || name == "threads") {
    stream_.emplace(name == "cpu" ? Stream<Cpu>().queue() : Stream<CpuThreads>(3).queue());
    return;
  }
  const std::string api = name.substr(0, name.find(':'));
  const DeviceInfo first = devices_of(api).front();
  if (!first.usable) {
    const char* variable = api == "opencl" ? "GRAPHYNX_REQUIRE_OPENCL" : "GRAPHYNX_REQUIRE_WEBGPU";
    ASSERT_FALSE((api == "opencl" || api == "webgpu") && std::getenv(variable) != nullptr)
        << name << " is required, but not usable";
    GTEST_SKIP() << name << " is not usable here";
  }
  is_gpu_ = first.is_gpu;
  stream_.emplace(has_windows() ? queue_with_windows(name) : detail::open_queue(api, 0, true));
}

}  // namespace graphynx::test
