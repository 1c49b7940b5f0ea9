// Times the host's side of a launch, beside the driver's own calls: bench_launches cuda|webgpu

#include <dlfcn.h>
#include <wgpu.h>

#include <graphynx/gpu.hpp>
#include <graphynx/kernel.hpp>
#include <iostream>

#include "timing.hpp"

namespace {

// Few enough that no queue fills.
constexpr int launches = 200;
// With the warm-up.
constexpr int launches_of_each = 10 * launches;

struct Step {
  unsigned by;
};
constexpr auto add = gx::map<unsigned, Step>("add", [](auto x, auto p) { return x + p.by; });

constexpr const char* add_in_ptx = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry add_to(.param .u64 data, .param .u32 by) {
  .reg .b64 %address;
  .reg .b32 %value;
  ld.param.u64 %address, [data];
  ld.param.u32 %value, [by];
  red.add.u32 [%address], %value;
  ret;
})";

void require_all_ran(unsigned total) {
  if (total != 2 * launches_of_each) throw gx::DeviceError("some launches were lost");
}

template <class... Arguments>
auto cuda_function(const char* name) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
  return [=](Arguments... arguments) {
    if (function(arguments...) != 0) throw gx::DeviceError(std::string(name) + " failed");
  };
}

void measure_cuda() {
  const gx::Kernel<add, gx::Cuda> kernel;
  const gx::Stream stream = kernel.stream();
  const auto data = stream.allocate<unsigned>(1);
  void* module = nullptr;
  void* function = nullptr;
  cuda_function<void**, const char*>("cuModuleLoadData")(&module, add_in_ptx);
  cuda_function<void**, void*, const char*>("cuModuleGetFunction")(&function, module, "add_to");
  const auto launch = cuda_function<void*, int, int, int, int, int, int, int, void*, void**, void**>("cuLaunchKernel");
  unsigned* address = data.data();
  unsigned by = 1;
  void* arguments[] = {static_cast<void*>(&address), &by};
  void* handle = stream.native_handle();
  take_turns(
      {{"ours", [&] { kernel.launch(data, {1}); }},
       {"bare", [&] { launch(function, 1, 1, 1, 1, 1, 1, 0, handle, arguments, nullptr); }}},
      launches, [&] { stream.finish(); }, true);
  require_all_ran(stream.download(data)[0]);
}

void measure_webgpu() {
  using namespace gx::webgpu;
  const Framework gpu;
  const Buffer<unsigned> data(gpu, 1);
  const Shader shader = Shader::from_wgsl(
      gpu, "@group(0) @binding(0) var<storage, read_write> n: u32; @compute @workgroup_size(1) fn main() { n++; }");
  const Kernel kernel({shader, "main", {DescriptorSet().read_write(data)}});
  const WGPUBindGroupEntry entry{nullptr, 0, data.raw(), 0, sizeof(unsigned), nullptr, nullptr};
  const WGPUBindGroupDescriptor description{
      nullptr, {}, wgpuComputePipelineGetBindGroupLayout(kernel.raw(), 0), 1, &entry};
  WGPUBindGroup group = wgpuDeviceCreateBindGroup(gpu.device(), &description);
  const auto bare = [group, device = gpu.device(), queue = gpu.queue(), pipeline = kernel.raw()] {
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, nullptr);
    WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(encoder, nullptr);
    wgpuComputePassEncoderSetPipeline(pass, pipeline);
    wgpuComputePassEncoderSetBindGroup(pass, 0, group, 0, nullptr);
    wgpuComputePassEncoderDispatchWorkgroups(pass, 1, 1, 1);
    wgpuComputePassEncoderEnd(pass);
    wgpuComputePassEncoderRelease(pass);
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, nullptr);
    wgpuQueueSubmit(queue, 1, &commands);
    wgpuCommandBufferRelease(commands);
    wgpuCommandEncoderRelease(encoder);
  };
  take_turns({{"ours", [&] { kernel.enqueue(1); }}, {"bare", bare}}, launches, [&] { gpu.finish(); }, true);
  require_all_ran(data.read().get()[0]);
  wgpuBindGroupRelease(group);
  wgpuBindGroupLayoutRelease(description.layout);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string api = count == 2 ? arguments[1] : "";
  if (api != "cuda" && api != "webgpu") throw gx::PipelineError("usage: bench_launches cuda|webgpu");
  api == "cuda" ? measure_cuda() : measure_webgpu();
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
