#pragma once

// The handles of <webgpu.h>, which only a program that calls wgpu itself need include. Those that our objects give are
// borrowed: add a reference to keep one for longer.
using WGPUAdapter = struct WGPUAdapterImpl*;
using WGPUBuffer = struct WGPUBufferImpl*;
using WGPUComputePipeline = struct WGPUComputePipelineImpl*;
using WGPUDevice = struct WGPUDeviceImpl*;
using WGPUInstance = struct WGPUInstanceImpl*;
using WGPUQueue = struct WGPUQueueImpl*;
using WGPUSampler = struct WGPUSamplerImpl*;
using WGPUShaderModule = struct WGPUShaderModuleImpl*;
using WGPUTexture = struct WGPUTextureImpl*;
using WGPUTextureView = struct WGPUTextureViewImpl*;

namespace graphynx::webgpu::detail {
class Core;
class Transfer;
struct BufferState;
struct ImageState;
struct KernelState;
struct SamplerState;
struct ShaderState;
}  // namespace graphynx::webgpu::detail
