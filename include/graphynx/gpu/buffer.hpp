#pragma once

#include <graphynx/gpu/framework.hpp>
#include <graphynx/gpu/reading.hpp>
#include <ranges>
#include <span>
#include <type_traits>

namespace graphynx::webgpu {

/// What can cross to a device as it is. Its layout must be the one that the shader declares.
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool> && !std::is_pointer_v<T>;

/// Some or all of a buffer, with no element type.
class GRAPHYNX_API Bytes {
 public:
  std::uint64_t byte_offset() const { return offset_; }
  std::uint64_t byte_size() const { return size_; }
  WGPUBuffer raw() const;
  const std::shared_ptr<detail::BufferState>& state() const { return state_; }

 protected:
  enum class Use : std::uint8_t { storage, uniform };

  Bytes(const Framework& framework, Use use, std::size_t count, std::size_t element_size);
  void narrow(std::size_t first, std::size_t count, std::size_t element_size);
  void write_bytes(const void* bytes) const;
  std::shared_ptr<detail::Transfer> read_bytes(detail::Destination to) const;

 private:
  std::shared_ptr<detail::BufferState> state_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
};

/// A storage buffer: `var<storage> name: array<T>`. Copies and slices are the same memory.
template <Plain T>
class Buffer : public Bytes {
 public:
  /// Of zeros.
  Buffer(const Framework& framework, std::size_t capacity) : Bytes(framework, Use::storage, capacity, sizeof(T)) {}
  Buffer(const Framework& framework, std::span<const T> values) : Buffer(framework, values.size()) { write(values); }

  std::size_t size() const { return byte_size() / sizeof(T); }
  Buffer slice(std::size_t first, std::size_t count) const {
    Buffer part = *this;
    part.narrow(first, count, sizeof(T));
    return part;
  }

  /// Takes a copy before it returns. It must cover whole 4-byte words, except at the end of the buffer.
  void write(std::span<const T> values, std::size_t first = 0) const {
    slice(first, values.size()).write_bytes(values.data());
  }
  Reading<T> read() const {
    return {size(), [&](detail::Destination to) { return read_bytes(std::move(to)); }};
  }
};

template <std::ranges::contiguous_range Values>
Buffer(const Framework&, const Values&) -> Buffer<std::ranges::range_value_t<Values>>;

/// `var<uniform> name: T`
template <Plain T>
class Uniform : public Bytes {
 public:
  Uniform(const Framework& framework, const T& value) : Bytes(framework, Use::uniform, 1, sizeof(T)) { write(value); }

  /// Work that was given earlier still sees the old value.
  void write(const T& value) const { write_bytes(&value); }
};

namespace detail {
/// Throws if it overflows, or if `expected` is given and differs.
GRAPHYNX_API std::size_t elements_in(std::span<const std::uint32_t> shape, const std::size_t* expected);
}  // namespace detail

/// A row-major buffer that carries its shape.
template <Plain T>
class Array : public Buffer<T> {
 public:
  using Shape = std::vector<std::uint32_t>;

  /// Of zeros.
  Array(const Framework& framework, Shape shape)
      : Buffer<T>(framework, detail::elements_in(shape, nullptr)), shape_(std::move(shape)), dims_(framework, shape_) {}
  Array(const Framework& framework, Shape shape, std::span<const T> values) : Array(framework, std::move(shape)) {
    const std::size_t given = values.size();
    detail::elements_in(shape_, &given);
    this->write(values);
  }

  const Shape& shape() const { return shape_; }
  /// The shape on the device, to bind as an `array<u32>`.
  const Buffer<std::uint32_t>& dims() const { return dims_; }

 private:
  Shape shape_;
  Buffer<std::uint32_t> dims_;
};

}  // namespace graphynx::webgpu
