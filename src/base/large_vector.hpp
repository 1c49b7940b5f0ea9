#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/buffer.hpp"

namespace graphynx {

// A growing array of plain data from the memory pool.
template <class T>
class LargeVector {
 public:
  LargeVector() = default;
  explicit LargeVector(std::size_t count) { extend(count); }
  LargeVector(LargeVector&& other) noexcept : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  LargeVector& operator=(LargeVector&& other) noexcept {
    memory_ = std::move(other.memory_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~LargeVector() = default;

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return memory_.size(); }
  T* data() { return memory_.data(); }
  const T* data() const { return memory_.data(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  std::span<const T> view() const { return {data(), size_}; }

  void reserve(std::size_t count) {
    if (count > capacity()) [[unlikely]]
      memory_.resize(std::max(count, 2 * capacity()));
  }

  // Both return the first new element. Only the first makes the new ones zeros.
  T* extend(std::size_t count) {
    T* const added = extend_for_overwrite(count);
    if (count != 0) std::memset(static_cast<void*>(added), 0, count * sizeof(T));
    return added;
  }
  T* extend_for_overwrite(std::size_t count) {
    reserve(size_ + count);
    return data() + std::exchange(size_, size_ + count);
  }

  // Keeps its room.
  void clear() { size_ = 0; }

 private:
  Buffer<T> memory_;
  std::size_t size_ = 0;
};

}  // namespace graphynx
