#pragma once

#include <span>
#include <vector>

#include "base/large_vector.hpp"
#include "base/portable.hpp"

namespace graphynx {

// A key is a few words. The first `texts` of them stand for text, whose bytes are kept too.
struct KeyShape {
  u32 words = 0;
  u32 texts = 0;
};

// The keys of some rows, as an array for each word and each text. Each array has room for a whole block.
struct KeyBlock {
  std::vector<const u64*> words;
  std::vector<const GxText*> texts;
};

// A hash table that gives each key the number of its entry, from 1. GPUs use the same layout, so a table moves by plain
// copies: slots hold entry numbers and are probed linearly from the high bits of the hash, and an entry is the key's
// words, a reference for each text, then the owner's own words. Entry 0 is all zeros and stands for "none".
class KeyIndex {
 public:
  // The most rows in one call.
  static constexpr std::size_t block_rows = 512;

  KeyIndex(KeyShape shape, u32 own_words);
  // Takes over a table that has been built in this layout, with `slots_for` its entries.
  KeyIndex(KeyShape shape, u32 own_words, LargeVector<u32> slots, LargeVector<u64> entries, LargeVector<u8> bytes);
  static std::size_t slots_for(std::size_t entries);

  void find(const KeyBlock& keys, std::size_t rows, u32* entries) const;

  KeyShape shape() const { return shape_; }
  u32 stride() const { return stride_; }
  // With entry 0.
  std::size_t entry_count() const { return entry_count_; }
  const u64* entry(std::size_t number) const { return &entries_[number * stride_]; }
  u64* own_words(u32 number) { return &entries_[std::size_t{number} * stride_ + shape_.words + shape_.texts]; }
  const u64* own_words(u32 number) const { return entry(number) + shape_.words + shape_.texts; }

  u32 slot_shift() const { return slot_shift_; }
  const LargeVector<u32>& slots() const { return slots_; }

  const LargeVector<u64>& entries() const { return entries_; }
  LargeVector<u8>& bytes() { return bytes_; }
  const LargeVector<u8>& bytes() const { return bytes_; }

  static u64 hash_of(const u64* key, u32 words) {
    u64 hash = 0;
    for (u32 i = 0; i < words; ++i) hash = gx_hash(hash, key[i]);
    return hash;
  }

 private:
  void compare_long_texts(const KeyBlock& keys, std::size_t rows, u32* entries) const;
  u32 find_exactly(const KeyBlock& keys, std::size_t row) const;

  KeyShape shape_;
  u32 stride_;
  u32 slot_shift_ = 56;
  u32 entry_count_ = 1;
  LargeVector<u32> slots_;
  LargeVector<u64> entries_;
  LargeVector<u8> bytes_;
};

}  // namespace graphynx
