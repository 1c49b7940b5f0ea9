#pragma once

#include <graphynx/gpu/framework.hpp>
#include <graphynx/gpu/reading.hpp>
#include <span>

namespace graphynx::webgpu {

/// Named as in WGSL.
enum class Format : std::uint8_t { rgba8unorm, rgba8snorm, rgba8uint, rgba8sint, rgba16float, rgba32float, r32float };

template <class Channel, Format pixel_format>
struct Rgba {
  static constexpr Format format = pixel_format;
  Channel r, g, b, a;
  bool operator==(const Rgba&) const = default;
};

/// A shader sees these as floats from 0 to 1, and from -1 to 1.
using Rgba8 = Rgba<std::uint8_t, Format::rgba8unorm>;
using Rgba8Signed = Rgba<std::int8_t, Format::rgba8snorm>;
using Rgba8Uint = Rgba<std::uint8_t, Format::rgba8uint>;
using Rgba8Sint = Rgba<std::int8_t, Format::rgba8sint>;
/// Each channel is the bits of an f16.
using Rgba16Float = Rgba<std::uint16_t, Format::rgba16float>;
using Rgba32Float = Rgba<float, Format::rgba32float>;
struct R32Float {
  static constexpr Format format = Format::r32float;
  float r;
  bool operator==(const R32Float&) const = default;
};

/// An image with no pixel type.
class GRAPHYNX_API Texture {
 public:
  std::uint32_t width() const;
  std::uint32_t height() const;
  WGPUTexture raw() const;
  WGPUTextureView raw_view() const;
  const std::shared_ptr<detail::ImageState>& state() const { return state_; }

 protected:
  Texture(const Framework& framework, Format format, std::uint32_t width, std::uint32_t height);
  void write_pixels(const void* pixels, std::size_t count) const;
  std::shared_ptr<detail::Transfer> read_pixels(detail::Destination to) const;

 private:
  std::shared_ptr<detail::ImageState> state_;
};

/// A 2-D image, which a descriptor set binds as read-only or as writable. Pixels go row by row, with no padding.
template <class Pixel>
class Image : public Texture {
 public:
  /// Of zeros.
  Image(const Framework& framework, std::uint32_t width, std::uint32_t height)
      : Texture(framework, Pixel::format, width, height) {}
  Image(const Framework& framework, std::uint32_t width, std::uint32_t height, std::span<const Pixel> pixels)
      : Image(framework, width, height) {
    write(pixels);
  }

  void write(std::span<const Pixel> pixels) const { write_pixels(pixels.data(), pixels.size()); }
  Reading<Pixel> read() const {
    return {std::size_t{width()} * height(), [&](detail::Destination to) { return read_pixels(std::move(to)); }};
  }
};

enum class Sampling : std::uint8_t { nearest, linear };
/// What lies beyond an image.
enum class Edge : std::uint8_t { clamp, repeat, mirror };

class GRAPHYNX_API Sampler {
 public:
  explicit Sampler(const Framework& framework, Sampling sampling = Sampling::linear, Edge edge = Edge::clamp);

  WGPUSampler raw() const;
  const std::shared_ptr<detail::SamplerState>& state() const { return state_; }

 private:
  std::shared_ptr<detail::SamplerState> state_;
};

}  // namespace graphynx::webgpu
