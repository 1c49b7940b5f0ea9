#pragma once

#include <graphynx/gpu/kernel.hpp>

#include "backends/webgpu/direct/core.hpp"

// Descriptor sets as wgpu's layouts and bind groups.
namespace graphynx::webgpu::detail {

Owned<WGPUBindGroupLayout> make_layout(Core& core, const DescriptorSet& set, std::size_t group);
Owned<WGPUBindGroup> make_group(Core& core, const DescriptorSet& set, std::size_t group, WGPUBindGroupLayout layout);

}  // namespace graphynx::webgpu::detail
