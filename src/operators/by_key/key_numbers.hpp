#pragma once

#include "base/buffer.hpp"
#include "columns/vector.hpp"

// Telling keys apart. All columns of these chunks are keys. Null is a key like any other, and so is NaN.
namespace graphynx {

// A hash of each row's key.
struct KeyHashes {
  KeyHashes(const Chunk& keys, u64 seed);

  // What is hashed in place of a null.
  static constexpr u64 null_word = 0x5BD1E9955BD1E995;

  Buffer<u64> of_row;
  // If so, different keys have different hashes, since each key is one word and hashing a word loses nothing.
  bool are_exact;
};

// Clears the flag of each row whose key is not that of its row in `others`.
void clear_unequal(const Chunk& keys, const Chunk& others, std::span<const u32> other_rows, u8* flags);

// A number from 0 for each distinct key. This is for rows that fit a cache.
struct KeyNumbers {
  explicit KeyNumbers(const Chunk& keys);

  const u32* of_row() const { return numbers.values<u32>(); }

  // Of u32.
  Vector numbers;
  // For each number, the first row that has it.
  Buffer<u32> first_rows;
  std::size_t count = 0;
};

}  // namespace graphynx
