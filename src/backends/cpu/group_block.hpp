#pragma once

#include "backends/cpu/block.hpp"
#include "operators/aggregate/groups.hpp"

namespace graphynx::cpu {

// A block of rows as an aggregate sees it.
struct GroupBlock {
  const KeyBlock& keys;
  // A flag and a value for each accumulator.
  std::span<const void* const> arrays;
  const u8* alive;
  std::size_t rows;
  // Where each row stands in the input. Without them, the rows count up from the first position.
  const u64* positions = nullptr;
  u64 first_position = 0;

  u64 position(std::size_t row) const { return positions != nullptr ? positions[row] : first_position + row; }
};

void add_block(KeyIndex& groups, const GroupLayout& layout, const GroupBlock& block);

}  // namespace graphynx::cpu
