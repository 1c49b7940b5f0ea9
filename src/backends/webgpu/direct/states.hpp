#pragma once

#include <graphynx/gpu/image.hpp>

#include "backends/webgpu/direct/core.hpp"

// What the public handles share.
namespace graphynx::webgpu::detail {

struct BufferState {
  std::shared_ptr<Core> core;
  bool is_uniform;
  // As it was asked for, and with the padding that WebGPU needs.
  std::uint64_t size;
  std::uint64_t padded_size;
  Owned<WGPUBuffer> buffer = {};
};

struct FormatFacts {
  WGPUTextureFormat format;
  std::uint32_t pixel_bytes;
  WGPUTextureSampleType sample_type;
};

struct ImageState {
  std::shared_ptr<Core> core;
  FormatFacts facts;
  WGPUExtent3D extent;
  Owned<WGPUTexture> texture = {};
  Owned<WGPUTextureView> view = {};
};

struct SamplerState {
  std::shared_ptr<Core> core;
  bool interpolates;
  Owned<WGPUSampler> sampler = {};
};

struct ShaderState {
  std::shared_ptr<Core> core;
  std::string name;
  Owned<WGPUShaderModule> module = {};
};

}  // namespace graphynx::webgpu::detail
