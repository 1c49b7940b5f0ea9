#pragma once

#include <optional>

#include "columns/vector.hpp"
#include "operators/key_index.hpp"

namespace graphynx {

// Numbers the distinct rows of some key columns from 1, by first appearance. Null is a value like any other. Integers
// of a small range index an array, and other keys go through a KeyIndex.
class GroupNumbers {
 public:
  // Writes the number of each row.
  GroupNumbers(const Chunk& keys, u32* numbers);

  std::size_t count() const { return first_rows_.size(); }
  std::span<const u32> first_rows() const { return first_rows_.view(); }

  // For other rows, whose first columns are such keys. A key that it has not seen gets 0.
  void find(const Chunk& rows, u32* numbers) const;

 private:
  // One key's digit in the array's index: 0 for values outside the range, 1 for null, and the values from 2 on.
  struct Digit {
    u64 least;
    u32 values;
    u32 stride;
  };
  class Block;

  bool plan_array(const Chunk& keys);
  void find_cells(const Chunk& rows, std::size_t first, std::size_t count, u32* cells) const;

  std::size_t key_count_;
  LargeVector<u32> first_rows_;
  std::vector<Digit> digits_;
  LargeVector<u32> array_;
  bool has_nulls_;
  std::optional<KeyIndex> index_;
};

}  // namespace graphynx
