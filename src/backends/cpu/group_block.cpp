#include "backends/cpu/group_block.hpp"

#include <algorithm>

#include "backends/cpu/accumulate.hpp"

namespace graphynx::cpu {
namespace {

void number_rows(KeyIndex& groups, const GroupBlock& block, u32* entries) {
  const std::size_t known = groups.entry_count();
  groups.insert(block.keys, block.rows, block.alive, entries);
  if (block.positions != nullptr) {
    for (std::size_t row = 0; row < block.rows; ++row) {
      u64& first = *groups.own_words(entries[row]);
      first = std::max(first, ~block.positions[row]);
    }
    return;
  }
  if (groups.entry_count() == known) return;
  for (std::size_t row = block.rows; row-- > 0;) {
    if (entries[row] >= known) *groups.own_words(entries[row]) = ~(block.first_position + row);
  }
}

void pick(KeyIndex& groups, const GroupBlock& block, const Addends& addends, const u32* entries, u32 offset) {
  const auto* texts = reinterpret_cast<const GxText*>(addends.words);
  for (std::size_t row = 0; row < addends.rows; ++row) {
    if (entries[row] == 0 || addends.valid[row] == 0) continue;
    u64* const state = groups.own_words(entries[row]) + offset;
    const u64 rank = gx_pick_rank(static_cast<u64>(addends.kind), block.position(row));
    if (addends.kind >= Accumulation::least_text) {
      keep_extreme_text(groups, state, addends.kind, texts[row]);
    } else if (addends.kind >= Accumulation::first_text) {
      pick_text(groups, state, rank, texts[row]);
    } else if (rank > state[0]) {
      state[0] = rank;
      state[1] = addends.words[row];
    }
  }
}

}  // namespace

void add_block(KeyIndex& groups, const GroupLayout& layout, const GroupBlock& block) {
  u32 entries[block_rows];
  const auto only_adds = [](const GroupLayout::Accumulator& each) { return each.kind < Accumulation::first; };
  const bool is_total =
      layout.key_order.empty() && groups.entry_count() == 2 && std::ranges::all_of(layout.accumulators, only_adds);
  if (!is_total) number_rows(groups, block, entries);

  for (std::size_t i = 0; i < layout.accumulators.size(); ++i) {
    const auto [kind, offset] = layout.accumulators[i];
    const Addends addends{kind, static_cast<const u8*>(block.arrays[2 * i]),
                          static_cast<const u64*>(block.arrays[2 * i + 1]), block.rows};
    if (is_total) {
      accumulate_total(addends, block.alive, groups.own_words(1) + offset);
    } else if (kind < Accumulation::first) {
      accumulate(addends, entries, groups.own_words(0) + offset, groups.stride());
    } else {
      pick(groups, block, addends, entries, offset);
    }
  }
}

}  // namespace graphynx::cpu
