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
      most_groups_(std::max(block_rows, cached_bytes / sizeof(u64) / layout.stride())) {}

void Aggregator::hand_over() {
  const std::size_t count = groups_.entry_count() - 1;
  const std::size_t added = shared_.merge({groups_.entries().view().subspan(groups_.stride()), groups_.bytes().data()});
  groups_.clear();
  const bool keys_come_back = 2 * added < count;
  if (keys_come_back && shared_.size() * groups_.stride() * sizeof(u64) <= duplicated_bytes)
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

void Aggregator::add(const KeyBlock& keys, std::span<const void* const> arrays, const u8* alive, std::size_t rows,
                     u64 sequence) {
  u32 entries[block_rows];
  const bool is_total = layout_.key_order.empty() && groups_.entry_count() == 2 && !layout_.keeps_text;
  next_position_ = std::max(next_position_, position_of(sequence, 0));
  if (!is_total) number_rows(keys, alive, rows, entries);
  next_position_ += rows;

  for (std::size_t i = 0; i < layout_.accumulators.size(); ++i) {
    const auto [kind, offset] = layout_.accumulators[i];
    const Addends addends{kind, static_cast<const u8*>(arrays[2 * i]), static_cast<const u64*>(arrays[2 * i + 1]),
                          rows};
    if (is_total) {
      accumulate_total(addends, alive, groups_.own_words(1) + offset);
    } else if (kind != Accumulation::first_text && kind != Accumulation::last_text) {
      accumulate(addends, entries, groups_.own_words(0) + offset, groups_.stride());
    } else {
      const auto* texts = static_cast<const GxText*>(arrays[2 * i + 1]);
      for (std::size_t row = 0; row < rows; ++row) {
        if (entries[row] != 0 && addends.valid[row] != 0)
          keep_extreme_text(groups_, groups_.own_words(entries[row]) + offset, kind, texts[row]);
      }
    }
  }
  if (groups_.entry_count() > most_groups_) hand_over();
}

}  // namespace graphynx::cpu
