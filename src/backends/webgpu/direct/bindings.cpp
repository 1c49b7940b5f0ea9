#include "backends/webgpu/direct/bindings.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "backends/webgpu/direct/states.hpp"
#include "base/numbers.hpp"

namespace graphynx::webgpu::detail {
namespace {

using Access = DescriptorSet::Access;
using Binding = DescriptorSet::Binding;

std::string place_of(const Binding& binding, std::size_t group) {
  return fmt::format("@group({}) @binding({})", group, binding.number);
}

WGPUBindGroupLayoutEntry layout_entry(const Binding& binding, std::size_t group) {
  WGPUBindGroupLayoutEntry entry{};
  entry.binding = binding.number;
  entry.visibility = WGPUShaderStage_Compute;
  const bool is_read_only = binding.access == Access::read;
  if (const auto* buffer = std::get_if<Bytes>(&binding.resource)) {
    if (buffer->state()->is_uniform && !is_read_only)
      throw DeviceError(place_of(binding, group) + " is a uniform, which a shader cannot write", "bind it with `read`");
    const auto storage = is_read_only ? WGPUBufferBindingType_ReadOnlyStorage : WGPUBufferBindingType_Storage;
    entry.buffer.type = buffer->state()->is_uniform ? WGPUBufferBindingType_Uniform : storage;
  } else if (const auto* sampler = std::get_if<Sampler>(&binding.resource)) {
    entry.sampler.type =
        sampler->state()->interpolates ? WGPUSamplerBindingType_Filtering : WGPUSamplerBindingType_NonFiltering;
  } else if (const FormatFacts& facts = std::get<Texture>(binding.resource).state()->facts; is_read_only) {
    entry.texture = {nullptr, facts.sample_type, WGPUTextureViewDimension_2D, 0};
  } else {
    entry.storageTexture = {nullptr, WGPUStorageTextureAccess_WriteOnly, facts.format, WGPUTextureViewDimension_2D};
  }
  return entry;
}

u64 bound_size(const Bytes& buffer, const Limits& limits, const std::string& place) {
  const BufferState& state = *buffer.state();
  const bool reaches_end = buffer.byte_offset() + buffer.byte_size() == state.size;
  const u64 size = reaches_end ? state.padded_size - buffer.byte_offset() : round_up(buffer.byte_size(), 4);
  if (size > limits.binding_bytes) {
    throw DeviceError(
        fmt::format("{} has {} bytes, but this adapter binds at most {}", place, size, limits.binding_bytes),
        "bind a `slice` of the buffer at a time");
  }
  if (size == 0 || buffer.byte_offset() % limits.binding_alignment != 0) {
    throw DeviceError(fmt::format("{} is a slice of {} bytes from byte {}", place, size, buffer.byte_offset()),
                      fmt::format("a slice that is bound starts at a multiple of {} bytes, and is not empty",
                                  limits.binding_alignment));
  }
  return size;
}

WGPUBindGroupEntry group_entry(const Core& core, const Binding& binding, std::size_t group) {
  const std::string place = place_of(binding, group);
  std::visit([&](const auto& resource) { require_same_device(*resource.state()->core, core, place); },
             binding.resource);
  WGPUBindGroupEntry entry{};
  entry.binding = binding.number;
  if (const auto* buffer = std::get_if<Bytes>(&binding.resource)) {
    entry.buffer = buffer->raw();
    entry.offset = buffer->byte_offset();
    entry.size = bound_size(*buffer, core.limits, place);
  } else if (const auto* sampler = std::get_if<Sampler>(&binding.resource)) {
    entry.sampler = sampler->raw();
  } else {
    entry.textureView = std::get<Texture>(binding.resource).raw_view();
  }
  return entry;
}

}  // namespace

Owned<WGPUBindGroupLayout> make_layout(Core& core, const DescriptorSet& set, std::size_t group) {
  std::vector<WGPUBindGroupLayoutEntry> entries;
  entries.reserve(set.bindings().size());
  for (const Binding& binding : set.bindings()) entries.push_back(layout_entry(binding, group));
  const WGPUBindGroupLayoutDescriptor descriptor{nullptr, {}, entries.size(), entries.data()};
  Owned<WGPUBindGroupLayout> layout;
  core.checked(fmt::format("lay out @group({})", group),
               [&] { layout.reset(wgpu().DeviceCreateBindGroupLayout(core.device(), &descriptor)); });
  return layout;
}

Owned<WGPUBindGroup> make_group(Core& core, const DescriptorSet& set, std::size_t group, WGPUBindGroupLayout layout) {
  std::vector<WGPUBindGroupEntry> entries;
  entries.reserve(set.bindings().size());
  for (const Binding& binding : set.bindings()) entries.push_back(group_entry(core, binding, group));
  const WGPUBindGroupDescriptor descriptor{nullptr, {}, layout, entries.size(), entries.data()};
  Owned<WGPUBindGroup> bound;
  core.checked(fmt::format("bind @group({})", group),
               [&] { bound.reset(wgpu().DeviceCreateBindGroup(core.device(), &descriptor)); });
  return bound;
}

}  // namespace graphynx::webgpu::detail
