#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "base/memory_pool.hpp"

namespace graphynx {

// An array of plain data from the memory pool. It is aligned to a cache line, and is not cleared.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t count) { reserve(count); }
  Buffer(Buffer&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) pool::free(data_, size_ * sizeof(T));
  }

  // Growing loses the contents.
  T* reserve(std::size_t count) {
    if (count <= size_) return data_;
    *this = {};
    return resize(count);
  }

  // Keeps the contents, but may move them.
  T* resize(std::size_t count) {
    data_ = static_cast<T*>(pool::resize(data_, size_ * sizeof(T), count * sizeof(T)));
    size_ = count;
    return data_;
  }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::span<T> view() const { return {data_, size_}; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace graphynx
