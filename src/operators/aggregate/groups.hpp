#pragma once

#include "operators/key_index.hpp"
#include "plan/stage.hpp"

namespace graphynx {

enum class Accumulation : u8 {
  count = GX_COUNT,
  signed_sum = GX_SUM_SIGNED,
  unsigned_sum = GX_SUM_UNSIGNED,
  float_sum = GX_SUM_FLOAT,
  largest = GX_LARGEST,
  first = GX_FIRST,
  last = GX_LAST,
  first_text = GX_FIRST_TEXT,
  last_text = GX_LAST_TEXT,
  // A reference and the room behind it. Only the host has these.
  least_text,
  greatest_text,
};

// How an aggregate keeps a group in the entry of a KeyIndex. The entry's first own word is the complement of where
// the group first appeared, and the accumulators follow.
struct GroupLayout {
  struct Accumulator {
    Accumulation kind;
    u32 offset;
  };
  // The offsets of the accumulators that one measure reads.
  struct Measure {
    // For a pick, the rank that its own must equal.
    u32 count = 0;
    u32 value = 0;
    // For a variance, the sums of the squares and of what their rounding lost.
    u32 squares = 0;
    u32 square_errors = 0;
  };

  // A word for each key, 0 where it is null, then words with a bit for each key that is null.
  KeyShape shape;
  // The key that each word stands for.
  std::vector<std::size_t> key_order;
  std::vector<Accumulator> accumulators;
  std::vector<Measure> measures;
  u32 own_words = 1;
  bool keeps_text = false;

  u32 add_accumulator(Accumulation kind);
  u32 stride() const { return shape.words + shape.texts + own_words; }
};

// Some of the groups that one worker has seen: entries of a KeyIndex, and its bytes. These are plain data, so they can
// come from a device, and any two merge.
struct PartialGroups {
  std::span<const u64> entries;
  const u8* bytes;
};

inline PartialGroups all_of(const KeyIndex& groups) {
  return {groups.entries().view().subspan(groups.stride()), groups.bytes().data()};
}

// Where a row stands in the input, given how many rows of its batch came before it.
constexpr u64 position_of(u64 sequence, u64 row) { return sequence << 32 | row; }

inline void add_to_float_sum(u64* sum, const GxDigits& split) {
  u32 top = static_cast<u32>(sum[0]);
  if (split.top > top || split.flags != 0) [[unlikely]] {
    gx_clear_new_bins(sum + 1, top, split.top);
    top = split.top > top ? split.top : top;
    sum[0] = (sum[0] >> 32 | split.flags) << 32 | top;
  }
  for (u32 i = 0; i < 3; ++i) sum[1 + (split.top - i) % GX_BINS] += split.top + GX_BINS > top + i ? split.digits[i] : 0;
}

void keep_extreme_text(KeyIndex& groups, u64* state, Accumulation kind, GxText text);
void pick_text(KeyIndex& groups, u64* state, u64 rank, GxText text);

// Adds one group to the entry for its key, whose hash is given.
void merge_group(KeyIndex& groups, const GroupLayout& layout, u64 hash, const u64* entry, const u8* bytes);

// `the group city = "Oslo", year = 2024`, from a table whose first columns are the keys.
std::string describe_group(const TypedGraph& graph, const Aggregate& aggregate, const Table& groups, std::size_t row);

}  // namespace graphynx
