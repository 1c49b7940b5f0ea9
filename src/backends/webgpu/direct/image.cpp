#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "backends/webgpu/direct/states.hpp"
#include "backends/webgpu/direct/transfer.hpp"
#include "base/numbers.hpp"

namespace graphynx::webgpu {

using detail::wgpu;

namespace {

detail::FormatFacts facts_of(Format format, const Features& features) {
  const auto wide_float =
      features.filterable_f32 ? WGPUTextureSampleType_Float : WGPUTextureSampleType_UnfilterableFloat;
  switch (format) {
    case Format::rgba8unorm: return {WGPUTextureFormat_RGBA8Unorm, 4, WGPUTextureSampleType_Float};
    case Format::rgba8snorm: return {WGPUTextureFormat_RGBA8Snorm, 4, WGPUTextureSampleType_Float};
    case Format::rgba8uint: return {WGPUTextureFormat_RGBA8Uint, 4, WGPUTextureSampleType_Uint};
    case Format::rgba8sint: return {WGPUTextureFormat_RGBA8Sint, 4, WGPUTextureSampleType_Sint};
    case Format::rgba16float: return {WGPUTextureFormat_RGBA16Float, 8, WGPUTextureSampleType_Float};
    case Format::rgba32float: return {WGPUTextureFormat_RGBA32Float, 16, wide_float};
    case Format::r32float: return {WGPUTextureFormat_R32Float, 4, wide_float};
  }
  throw DeviceError("there is no such image format");
}

WGPUTexelCopyTextureInfo whole(WGPUTexture texture) { return {texture, 0, {0, 0, 0}, WGPUTextureAspect_All}; }

}  // namespace

Texture::Texture(const Framework& framework, Format format, std::uint32_t width, std::uint32_t height) {
  const u32 limit = framework.limits().image_size;
  if (width == 0 || height == 0 || width > limit || height > limit)
    throw DeviceError(
        fmt::format("an image of {} by {} pixels is not within this adapter's 1 to {}", width, height, limit));
  state_ = std::make_shared<detail::ImageState>(framework.core(), facts_of(format, framework.features()),
                                                WGPUExtent3D{width, height, 1});
  WGPUTextureDescriptor descriptor{};
  descriptor.usage = WGPUTextureUsage_TextureBinding | WGPUTextureUsage_StorageBinding | WGPUTextureUsage_CopySrc |
                     WGPUTextureUsage_CopyDst;
  descriptor.dimension = WGPUTextureDimension_2D;
  descriptor.size = state_->extent;
  descriptor.format = state_->facts.format;
  descriptor.mipLevelCount = 1;
  descriptor.sampleCount = 1;
  state_->core->checked("make an image", [&] {
    state_->texture.reset(wgpu().DeviceCreateTexture(framework.device(), &descriptor));
    state_->view.reset(wgpu().TextureCreateView(raw(), nullptr));
  });
}

std::uint32_t Texture::width() const { return state_->extent.width; }
std::uint32_t Texture::height() const { return state_->extent.height; }
WGPUTexture Texture::raw() const { return state_->texture.get(); }
WGPUTextureView Texture::raw_view() const { return state_->view.get(); }

void Texture::write_pixels(const void* pixels, std::size_t count) const {
  if (count != std::size_t{width()} * height())
    throw DeviceError(fmt::format("an image of {} by {} does not have {} pixels", width(), height(), count));
  const WGPUTexelCopyTextureInfo to = whole(raw());
  const WGPUTexelCopyBufferLayout layout{0, width() * state_->facts.pixel_bytes, height()};
  state_->core->checked("write to an image", [&] {
    wgpu().QueueWriteTexture(state_->core->queue(), &to, pixels, count * state_->facts.pixel_bytes, &layout,
                             &state_->extent);
  });
}

std::shared_ptr<detail::Transfer> Texture::read_pixels(detail::Destination to) const {
  constexpr u32 row_alignment = 256;
  const u32 row_bytes = width() * state_->facts.pixel_bytes;
  const auto stride = static_cast<u32>(round_up(row_bytes, row_alignment));
  return std::make_shared<detail::Transfer>(state_->core, detail::Transfer::Rows{0, height(), row_bytes, stride},
                                            std::move(to), [&](WGPUCommandEncoder encoder, WGPUBuffer staging) {
                                              const WGPUTexelCopyTextureInfo from = whole(raw());
                                              const WGPUTexelCopyBufferInfo into{{0, stride, height()}, staging};
                                              wgpu().CommandEncoderCopyTextureToBuffer(encoder, &from, &into,
                                                                                       &state_->extent);
                                            });
}

Sampler::Sampler(const Framework& framework, Sampling sampling, Edge edge)
    : state_(std::make_shared<detail::SamplerState>(framework.core(), sampling == Sampling::linear)) {
  WGPUSamplerDescriptor descriptor{};
  const WGPUAddressMode repeating = edge == Edge::mirror ? WGPUAddressMode_MirrorRepeat : WGPUAddressMode_Repeat;
  descriptor.addressModeU = descriptor.addressModeV = descriptor.addressModeW =
      edge == Edge::clamp ? WGPUAddressMode_ClampToEdge : repeating;
  descriptor.magFilter = descriptor.minFilter = state_->interpolates ? WGPUFilterMode_Linear : WGPUFilterMode_Nearest;
  descriptor.mipmapFilter = WGPUMipmapFilterMode_Nearest;
  descriptor.maxAnisotropy = 1;
  state_->core->checked("make a sampler",
                        [&] { state_->sampler.reset(wgpu().DeviceCreateSampler(framework.device(), &descriptor)); });
}

WGPUSampler Sampler::raw() const { return state_->sampler.get(); }

}  // namespace graphynx::webgpu
