#pragma once

#include <cstddef>
#include <vector>

namespace graphynx {

void* allocate_large(std::size_t bytes);
void free_large(void* memory, std::size_t bytes);

// Asks for huge pages once a block is large. A hash table that is probed at random otherwise spends most of its time on
// page faults and TLB misses.
template <class T>
struct LargeAllocator {
  using value_type = T;

  LargeAllocator() = default;
  template <class Other>
  explicit LargeAllocator(const LargeAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_large(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_large(memory, count * sizeof(T)); }
  bool operator==(const LargeAllocator&) const = default;
};

template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

}  // namespace graphynx
