#include "backends/cpu/aggregator.hpp"

#include <algorithm>

#include "backends/cpu/accumulate.hpp"

namespace graphynx::cpu {
namespace {

constexpr std::size_t cached_bytes = std::size_t{256} << 10;
// Up to this size, it pays for each worker to have all the groups.
constexpr std::size_t duplicated_bytes = std::size_t{16} << 20;

}  // namespace

Aggregator::Aggregator(const GroupLayout& layout, SharedGroups& shared)
    : layout_(layout),
      shared_(shared),
      groups_(layout.shape, layout.own_words),
      most_groups_(std::max(block_rows, cached_bytes / sizeof(u64) / layout.stride())),
      only_adds_(std::ranges::all_of(
          layout.accumulators, [](const GroupLayout::Accumulator& each) { return each.kind < Accumulation::first; })) {}

void Aggregator::hand_over() {
  const std::size_t count = groups_.entry_count() - 1;
  const std::size_t added = shared_.merge({groups_.entries().view().subspan(groups_.stride()), groups_.bytes().data()});
  groups_.clear();
  const bool keys_come_back = 2 * added < count;
  if (keys_come_back &&
      shared_.size() * groups_.stride() * sizeof(u64) <= std::min(duplicated_bytes, shared_.bytes_for_a_worker()))
    most_groups_ = std::max(most_groups_, 2 * shared_.size());
}

void Aggregator::number_rows(const KeyBlock& keys, const u8* alive, std::size_t rows, u32* entries) {
  const std::size_t known = groups_.entry_count();
  groups_.insert(keys, rows, alive, entries);
  if (groups_.entry_count() == known) return;
  for (std::size_t row = rows; row-- > 0;) {
    if (entries[row] >= known) *groups_.own_words(entries[row]) = ~(next_position_ + row);
  }
}

void Aggregator::pick(const Addends& addends, const u32* entries, u32 offset, u64 first_position) {
  const auto* texts = reinterpret_cast<const GxText*>(addends.words);
  for (std::size_t row = 0; row < addends.rows; ++row) {
    if (entries[row] == 0 || addends.valid[row] == 0) continue;
    u64* const state = groups_.own_words(entries[row]) + offset;
    const u64 rank = gx_pick_rank(static_cast<u64>(addends.kind), first_position + row);
    if (addends.kind >= Accumulation::least_text) {
      keep_extreme_text(groups_, state, addends.kind, texts[row]);
    } else if (addends.kind >= Accumulation::first_text) {
      pick_text(groups_, state, rank, texts[row]);
    } else if (rank > state[0]) {
      state[0] = rank;
      state[1] = addends.words[row];
    }
  }
}

void Aggregator::add(const KeyBlock& keys, std::span<const void* const> arrays, const u8* alive, std::size_t rows,
                     u64 sequence) {
  u32 entries[block_rows];
  const bool is_total = layout_.key_order.empty() && groups_.entry_count() == 2 && only_adds_;
  next_position_ = std::max(next_position_, position_of(sequence, 0));
  if (!is_total) number_rows(keys, alive, rows, entries);
  next_position_ += rows;

  for (std::size_t i = 0; i < layout_.accumulators.size(); ++i) {
    const auto [kind, offset] = layout_.accumulators[i];
    const Addends addends{kind, static_cast<const u8*>(arrays[2 * i]), static_cast<const u64*>(arrays[2 * i + 1]),
                          rows};
    if (is_total) {
      accumulate_total(addends, alive, groups_.own_words(1) + offset);
    } else if (kind < Accumulation::first) {
      accumulate(addends, entries, groups_.own_words(0) + offset, groups_.stride());
    } else {
      pick(addends, entries, offset, next_position_ - rows);
    }
  }
  if (groups_.entry_count() > most_groups_) hand_over();
}

}  // namespace graphynx::cpu
