#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

namespace graphynx {

// Memory that starts as zeros. Once it is large it is on huge pages and grows without being copied: a hash table
// otherwise spends most of its time on page faults and TLB misses.
class LargeMemory {
 public:
  LargeMemory() = default;
  LargeMemory(LargeMemory&& other) noexcept { *this = std::move(other); }
  LargeMemory& operator=(LargeMemory&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~LargeMemory();

  void* data() const { return data_; }
  std::size_t size() const { return size_; }
  // To at least that size. It keeps its contents, but may move.
  void grow(std::size_t bytes);

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

// Of plain data. New elements are zeros.
template <class T>
class LargeVector {
 public:
  LargeVector() = default;
  explicit LargeVector(std::size_t count) { extend(count); }
  LargeVector(LargeVector&& other) noexcept { *this = std::move(other); }
  LargeVector& operator=(LargeVector&& other) noexcept {
    memory_ = std::move(other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~LargeVector() = default;

  std::size_t size() const { return size_; }
  T* data() { return static_cast<T*>(memory_.data()); }
  const T* data() const { return static_cast<const T*>(memory_.data()); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  std::span<const T> view() const { return {data(), size_}; }

  void reserve(std::size_t count) {
    if (count * sizeof(T) > memory_.size()) memory_.grow(count * sizeof(T));
  }
  // Returns the first new element.
  T* extend(std::size_t count) {
    reserve(size_ + count);
    return data() + std::exchange(size_, size_ + count);
  }
  // Keeps its room.
  void clear() {
    if (size_ != 0) std::memset(memory_.data(), 0, std::exchange(size_, 0) * sizeof(T));
  }

 private:
  LargeMemory memory_;
  std::size_t size_ = 0;
};

}  // namespace graphynx
