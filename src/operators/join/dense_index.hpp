#pragma once

#include <optional>

#include "operators/join/build_side.hpp"

namespace graphynx {

// Numbers whole-number keys that lie close together, from 1 and in their order, with no hashing. Each word has a bit
// for each of 32 neighbouring keys, and in its high half the count of all keys before them. So 25 million keys take
// 6 MB, and keys that are probed in order are found in the cache.
class DenseIndex {
 public:
  // Of the first column. Empty if its keys are too far apart, or are not whole numbers.
  static std::optional<DenseIndex> of(const BuildSide& side);

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return words_.size() * sizeof(u64); }
  // 0 for a key that is not there. Both arrays have room for a whole block.
  void find(const u64* keys, std::size_t rows, u64* numbers) const;

 private:
  DenseIndex(u64 least, u64 range, unsigned threads);
  void insert(const Vector& keys, bool is_shared);
  void count_keys(unsigned threads);

  u64 least_;
  // The last word is empty, and stands for all keys outside the range.
  Buffer<u64> words_;
  std::size_t size_ = 0;
};

}  // namespace graphynx
