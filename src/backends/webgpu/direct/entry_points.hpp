#pragma once

#include <wgpu.h>

#include <memory>
#include <string_view>

namespace graphynx::webgpu::detail {

struct EntryPoints {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GX_WGPU(name) decltype(&wgpu##name) name;
#include "backends/webgpu/direct/entry_points.def"
#undef GX_WGPU
};

// Loaded at the first call. Throws DeviceError if wgpu-native is absent.
const EntryPoints& wgpu();

struct Release {
  void operator()(WGPUAdapter handle) const { wgpu().AdapterRelease(handle); }
  void operator()(WGPUDevice handle) const { wgpu().DeviceRelease(handle); }
  void operator()(WGPUQueue handle) const { wgpu().QueueRelease(handle); }
  void operator()(WGPUBuffer handle) const { wgpu().BufferRelease(handle); }
  void operator()(WGPUTexture handle) const { wgpu().TextureRelease(handle); }
  void operator()(WGPUTextureView handle) const { wgpu().TextureViewRelease(handle); }
  void operator()(WGPUSampler handle) const { wgpu().SamplerRelease(handle); }
  void operator()(WGPUShaderModule handle) const { wgpu().ShaderModuleRelease(handle); }
  void operator()(WGPUBindGroupLayout handle) const { wgpu().BindGroupLayoutRelease(handle); }
  void operator()(WGPUBindGroup handle) const { wgpu().BindGroupRelease(handle); }
  void operator()(WGPUPipelineLayout handle) const { wgpu().PipelineLayoutRelease(handle); }
  void operator()(WGPUComputePipeline handle) const { wgpu().ComputePipelineRelease(handle); }
  void operator()(WGPUCommandEncoder handle) const { wgpu().CommandEncoderRelease(handle); }
  void operator()(WGPUCommandBuffer handle) const { wgpu().CommandBufferRelease(handle); }
  void operator()(WGPUComputePassEncoder handle) const { wgpu().ComputePassEncoderRelease(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

inline WGPUStringView to_wgpu(std::string_view text) { return {text.empty() ? "" : text.data(), text.size()}; }
inline std::string_view from_wgpu(WGPUStringView text) {
  if (text.data == nullptr) return {};
  return text.length == WGPU_STRLEN ? std::string_view(text.data) : std::string_view(text.data, text.length);
}

}  // namespace graphynx::webgpu::detail
