#include "backends/cpu/aggregator.hpp"

#include <algorithm>

namespace graphynx::cpu {
namespace {

u64 fold_all(Accumulation kind, u64 state, const u8* valid, const u8* alive, const u64* words, std::size_t rows) {
  if (kind == Accumulation::count) {
    for (std::size_t row = 0; row < rows; ++row) state += valid[row] & alive[row];
  } else {
    for (std::size_t row = 0; row < rows; ++row)
      state = std::max(state, words[row] & (u64{0} - (valid[row] & alive[row])));
  }
  return state;
}

}  // namespace

void Aggregator::add(const KeyBlock& keys, std::span<const void* const> arrays, const u8* alive, std::size_t rows,
                     u64 sequence) {
  u32 entries[block_rows];
  const std::size_t known = groups_.entry_count();
  groups_.insert(keys, rows, alive, entries);
  next_position_ = std::max(next_position_, position_of(sequence, 0));
  if (groups_.entry_count() != known) {
    for (std::size_t row = rows; row-- > 0;) {
      if (entries[row] >= known) *groups_.own_words(entries[row]) = ~(next_position_ + row);
    }
  }
  next_position_ += rows;

  // Dead rows go to entry 0, whose accumulators nobody reads.
  const std::size_t stride = groups_.stride();
  for (std::size_t i = 0; i < layout_.accumulators.size(); ++i) {
    const auto [kind, offset] = layout_.accumulators[i];
    const auto* valid = static_cast<const u8*>(arrays[2 * i]);
    const auto* words = static_cast<const u64*>(arrays[2 * i + 1]);
    u64* const states = groups_.own_words(0) + offset;
    const auto each = [&](const auto& add_row) {
      for (std::size_t row = 0; row < rows; ++row) add_row(states + (entries[row] & (0U - valid[row])) * stride, row);
    };
    // With no keys, every row would wait for the one before it to update the same word in memory.
    if (layout_.key_order.empty() && groups_.entry_count() == 2 &&
        (kind == Accumulation::count || kind == Accumulation::largest)) {
      states[stride] = fold_all(kind, states[stride], valid, alive, words, rows);
      continue;
    }
    switch (kind) {
      case Accumulation::count: each([](u64* state, std::size_t) { ++*state; }); break;
      case Accumulation::signed_sum:
        each([&](u64* state, std::size_t row) { add_to_wide_sum(state, words[row], 0 - (words[row] >> 63)); });
        break;
      case Accumulation::unsigned_sum:
        each([&](u64* state, std::size_t row) { add_to_wide_sum(state, words[row], 0); });
        break;
      case Accumulation::float_sum:
        each([&](u64* state, std::size_t row) { add_to_float_sum(state, words[row]); });
        break;
      case Accumulation::largest:
        each([&](u64* state, std::size_t row) { *state = std::max(*state, words[row]); });
        break;
      case Accumulation::first_text:
      case Accumulation::last_text:
        each([&](u64* state, std::size_t row) {
          keep_extreme_text(groups_, state, kind, static_cast<const GxText*>(arrays[2 * i + 1])[row]);
        });
        break;
    }
  }
}

}  // namespace graphynx::cpu
