#include "backends/cpu/aggregator.hpp"

#include <algorithm>

namespace graphynx::cpu {
namespace {

constexpr std::size_t cached_bytes = std::size_t{256} << 10;
// Up to this size, it pays for each worker to have all the groups.
constexpr std::size_t duplicated_bytes = std::size_t{16} << 20;
// Fewer would be too few for each partition.
constexpr std::size_t least_deferred_bytes = std::size_t{32} << 20;

}  // namespace

Aggregator::Aggregator(const GroupLayout& layout, SharedGroups& shared)
    : layout_(layout),
      shared_(shared),
      groups_(layout.shape, layout.own_words),
      most_groups_(std::max(block_rows, cached_bytes / sizeof(u64) / layout.stride())) {}

void Aggregator::merge_groups() {
  const std::size_t count = groups_.entry_count() - 1;
  const std::size_t added = shared_.merge(all_of(groups_));
  groups_.clear();
  const bool keys_come_back = 2 * added < count;
  if (keys_come_back &&
      shared_.size() * groups_.stride() * sizeof(u64) <= std::min(duplicated_bytes, shared_.bytes_for_a_worker()))
    most_groups_ = std::max(most_groups_, 2 * shared_.size());
}

void Aggregator::hand_over() {
  merge_groups();
  if (deferred_) shared_.keep(std::move(deferred_));
}

void Aggregator::defer(const GroupBlock& block) {
  deferred_->add(block, sampled_hashes_);
  if (sampled_hashes_.size() >= 32) table_bytes_ = shared_.estimate_table(std::exchange(sampled_hashes_, {}));
  if (deferred_->bytes() <= std::min(least_deferred_bytes + table_bytes_, shared_.bytes_for_a_worker())) return;
  shared_.merge(*deferred_);
  deferred_->clear();
}

void Aggregator::add(const KeyBlock& keys, std::span<const void* const> arrays, const u8* alive, std::size_t rows,
                     u64 sequence) {
  next_position_ = std::max(next_position_, position_of(sequence, 0)) + rows;
  const GroupBlock block{keys, arrays, alive, rows, nullptr, next_position_ - rows};
  if (deferred_) return defer(block);
  add_block(groups_, layout_, block);
  if (groups_.entry_count() <= most_groups_) return;
  merge_groups();
  const bool are_very_many = shared_.size() * groups_.stride() * sizeof(u64) > duplicated_bytes;
  if (are_very_many && shared_.bytes_for_a_worker() >= least_deferred_bytes && RowPartitions::can_hold(layout_))
    deferred_ = std::make_unique<RowPartitions>(layout_);
}

}  // namespace graphynx::cpu
