#include "operators/aggregate/groups.hpp"

#include <algorithm>
#include <bit>

namespace graphynx {

namespace {

// `state` is a reference and the room behind it.
void keep_text(KeyIndex& groups, u64* state, GxText text) {
  LargeVector<u8>& bytes = groups.bytes();
  u64 offset = state[0] >> GX_TEXT_SIZE_BITS;
  if (text.n >= state[1]) {
    offset = bytes.size();
    state[1] = state[1] == 0 ? text.n + 1U : std::bit_ceil(text.n + 1U);
    bytes.extend(state[1]);
  }
  std::copy_n(text.p, text.n, &bytes[offset]);
  state[0] = gx_text_ref(offset, text.n);
}

}  // namespace

void merge_group(KeyIndex& groups, const GroupLayout& layout, u64 hash, const u64* entry, const u8* bytes) {
  const std::size_t known = groups.entry_count();
  u64* const own = groups.own_words(groups.insert(hash, entry, bytes));
  const u64* const other = entry + layout.shape.words + layout.shape.texts;
  if (groups.entry_count() != known && !layout.keeps_text) {
    std::copy_n(other, layout.own_words, own);
    return;
  }
  own[0] = std::max(own[0], other[0]);
  for (const auto& [kind, offset] : layout.accumulators) {
    if (kind < Accumulation::first_text) {
      gx_merge_states(static_cast<u64>(kind), own + offset, other + offset);
    } else if (kind < Accumulation::least_text) {
      pick_text(groups, own + offset, other[offset], gx_text_at(bytes, other[offset + 1]));
    } else if (other[offset + 1] != 0) {
      keep_extreme_text(groups, own + offset, kind, gx_text_at(bytes, other[offset]));
    }
  }
}

u32 GroupLayout::add_accumulator(Accumulation kind) {
  accumulators.push_back({kind, own_words});
  keeps_text = keeps_text || kind >= Accumulation::first_text;
  const bool is_one_word = kind == Accumulation::count || kind == Accumulation::largest;
  own_words += kind == Accumulation::float_sum
                   ? 1 + GX_BINS
                   : (is_one_word ? 1 : (kind == Accumulation::first_text || kind == Accumulation::last_text ? 3 : 2));
  return accumulators.back().offset;
}

void keep_extreme_text(KeyIndex& groups, u64* state, Accumulation kind, GxText text) {
  const GxText kept = gx_text_at(groups.bytes().data(), state[0]);
  if (state[1] == 0 || (kind == Accumulation::least_text ? gx_text_less(text, kept) : gx_text_less(kept, text)))
    keep_text(groups, state, text);
}

void pick_text(KeyIndex& groups, u64* state, u64 rank, GxText text) {
  if (rank <= state[0]) return;
  state[0] = rank;
  keep_text(groups, state + 1, text);
}

}  // namespace graphynx
