#pragma once

#include "operators/aggregate/group_layout.hpp"

namespace graphynx {

inline void add_to_float_sum(u64* sum, const GxDigits& split) {
  u32 top = static_cast<u32>(sum[0]);
  if (split.top > top || split.flags != 0) [[unlikely]] {
    gx_clear_new_bins(sum + 1, top, split.top);
    top = split.top > top ? split.top : top;
    sum[0] = (sum[0] >> 32 | split.flags) << 32 | top;
  }
  for (u32 i = 0; i < 3; ++i) sum[1 + (split.top - i) % GX_BINS] += split.top + GX_BINS > top + i ? split.digits[i] : 0;
}

// What a block of rows adds to one accumulator, which is not one of text.
struct Addends {
  Accumulation kind;
  const u8* valid;
  // They may be read for a cache line past their end.
  const u64* words;
  std::size_t rows;
};

// The state of one accumulator in each entry of a table.
struct StateArray {
  u64* first;
  std::size_t stride;
  // With entry 0, and at least one more.
  std::size_t entries;

  u64* operator[](std::size_t entry) const { return first + entry * stride; }
};

// Dead rows and nulls go to entry 0, which nobody reads.
void accumulate(const Addends& addends, const u32* entries, const StateArray& states);
// For rows that are all of one group.
void accumulate_total(const Addends& addends, const u8* alive, u64* state);

}  // namespace graphynx
