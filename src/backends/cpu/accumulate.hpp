#pragma once

#include "backends/cpu/block.hpp"
#include "operators/aggregate/groups.hpp"

namespace graphynx::cpu {

// What a block of rows adds to one accumulator, which is not one of text.
struct Addends {
  Accumulation kind;
  const u8* valid;
  const u64* words;
  std::size_t rows;
};

// A row's state is at `states + entries[row] * stride`. Dead rows and nulls go to entry 0, which nobody reads.
void accumulate(const Addends& addends, const u32* entries, u64* states, std::size_t stride);
// For rows that are all of one group.
void accumulate_total(const Addends& addends, const u8* alive, u64* state);

}  // namespace graphynx::cpu
