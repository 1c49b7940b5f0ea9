#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <graphynx/error.hpp>
#include <graphynx/gpu/buffer.hpp>

#include "backends/webgpu/direct/states.hpp"
#include "backends/webgpu/direct/transfer.hpp"
#include "base/numbers.hpp"

namespace graphynx::webgpu {

using detail::wgpu;

namespace {

// WebGPU copies in whole words.
constexpr u64 word = 4;

}  // namespace

Bytes::Bytes(const Framework& framework, Use use, std::size_t count, std::size_t element_size) {
  const bool is_uniform = use == Use::uniform;
  const u64 limit = is_uniform ? framework.limits().uniform_bytes : framework.limits().buffer_bytes;
  if (count > limit / element_size) {
    throw DeviceError(
        fmt::format("{} values of {} bytes are more than this adapter's limit for a {}, which is {} bytes", count,
                    element_size, is_uniform ? "uniform" : "buffer", limit),
        is_uniform ? "use a Buffer" : "split the data among several buffers");
  }
  size_ = count * element_size;
  // An empty binding is an error, so an empty buffer has room for one element.
  const u64 padded = round_up(std::max<u64>(size_, element_size), is_uniform ? 16 : word);
  state_ = std::make_shared<detail::BufferState>(framework.core(), is_uniform, size_, padded);
  WGPUBufferDescriptor descriptor{};
  descriptor.usage = (is_uniform ? WGPUBufferUsage_Uniform : WGPUBufferUsage_Storage) | WGPUBufferUsage_CopySrc |
                     WGPUBufferUsage_CopyDst;
  descriptor.size = padded;
  state_->core->checked("make a buffer",
                        [&] { state_->buffer.reset(wgpu().DeviceCreateBuffer(framework.device(), &descriptor)); });
}

WGPUBuffer Bytes::raw() const { return state_->buffer.get(); }

void Bytes::narrow(std::size_t first, std::size_t count, std::size_t element_size) {
  const u64 held = size_ / element_size;
  if (first > held || count > held - first)
    throw DeviceError(fmt::format("{} values from {} on do not fit a buffer of {}", count, first, held));
  offset_ += first * element_size;
  size_ = count * element_size;
}

void Bytes::write_bytes(const void* bytes) const {
  if (size_ == 0) return;
  const u64 whole = size_ / word * word;
  if (offset_ % word != 0 || (whole != size_ && offset_ + size_ != state_->size)) {
    throw DeviceError(fmt::format("WebGPU cannot write {} bytes at byte {} of a buffer", size_, offset_),
                      "write whole words of 4 bytes, or up to the buffer's end");
  }
  char last[word]{};
  std::memcpy(last, static_cast<const char*>(bytes) + whole, size_ - whole);
  detail::Core& core = *state_->core;
  core.checked("write to a buffer", [&] {
    if (whole != 0) wgpu().QueueWriteBuffer(core.queue(), raw(), offset_, bytes, whole);
    if (whole != size_) wgpu().QueueWriteBuffer(core.queue(), raw(), offset_ + whole, last, word);
  });
}

std::shared_ptr<detail::Transfer> Bytes::read_bytes(detail::Destination to) const {
  const u64 skipped = offset_ % word;
  return std::make_shared<detail::Transfer>(state_->core, detail::Transfer::Rows{skipped, 1, size_, size_},
                                            std::move(to), [&](WGPUCommandEncoder encoder, WGPUBuffer staging) {
                                              wgpu().CommandEncoderCopyBufferToBuffer(encoder, raw(), offset_ - skipped,
                                                                                      staging, 0,
                                                                                      round_up(skipped + size_, word));
                                            });
}

std::size_t detail::elements_in(std::span<const std::uint32_t> shape, const std::size_t* expected) {
  std::size_t count = 1;
  for (const std::uint32_t dim : shape) {
    if (__builtin_mul_overflow(count, dim, &count)) throw DeviceError(fmt::format("the shape {} is too large", shape));
  }
  if (expected != nullptr && *expected != count)
    throw DeviceError(fmt::format("an array of shape {} holds {} values, not {}", shape, count, *expected));
  return count;
}

}  // namespace graphynx::webgpu
