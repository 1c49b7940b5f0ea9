#include "operators/aggregate/aggregation.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/spin.hpp"
#include "base/threads.hpp"
#include "operators/aggregate/group_order.hpp"
#include "operators/aggregate/group_states.hpp"

namespace graphynx {
namespace {

// The tables of all threads together should fit the last level of cache.
constexpr std::size_t all_tables_bytes = std::size_t{48} << 20;
constexpr std::size_t least_table_bytes = std::size_t{4} << 20;
constexpr std::size_t most_buffer_bytes = std::size_t{4} << 20;
// However little memory there is, a thread takes this much for its table and for its buffer.
constexpr std::size_t least_worker_bytes = std::size_t{32} << 10;
// A fragment should be worth a read from disk.
constexpr std::size_t least_fragment_bytes = std::size_t{2} << 10;
// Threads take turns to merge groups into one table, if all of them together have at most this many.
constexpr std::size_t most_merged_groups = std::size_t{32} << 10;
constexpr std::size_t chunk_rows = std::size_t{8} << 10;

}  // namespace

Aggregation::Aggregation(const AggregateSetup& setup, const Resources& resources, std::size_t aggregates)
    : setup_(setup), resources_(resources), sorted_(resources.memory), merged_(setup.layout) {
  resources_.spilled = &spilled_bytes_;
  const std::size_t workers = resources.threads * aggregates;
  // A table may have twice the room that it uses, and a buffer is copied when it is split.
  const std::size_t share = std::max(resources.memory->available() / (10 * workers), least_worker_bytes);
  worker_table_bytes_ =
      std::min(share, std::max(all_tables_bytes / std::max<std::size_t>(workers, 2), least_table_bytes));
  worker_buffer_bytes_ = std::min(share, most_buffer_bytes);
}

GroupPartitions& Aggregation::partitions() {
  std::call_once(has_partitions_, [&] {
    const u32 bits = std::clamp<u32>(std::bit_width(worker_buffer_bytes_ / least_fragment_bytes) - 1, 4, 8);
    partitions_.emplace(layout(), resources_, HashSplit{bits, 0});
  });
  return *partitions_;
}

void Aggregation::add(const PartialGroups& groups) {
  const std::size_t count = groups.entries.size() / layout().stride();
  const bool are_few =
      count * resources_.threads <= most_merged_groups || (added_groups_ += count) <= most_merged_groups / 2;
  if (!are_few && !layout().key_order.empty()) return partitions().add(groups);
  std::unique_lock lock = lock_soon(mutex_);
  merge_groups(merged_, groups);
  if (merged_.bytes() <= worker_table_bytes_ || merged_.size() <= 1) return;
  const GroupTable full = std::exchange(merged_, GroupTable(layout()));
  lock.unlock();
  partitions().add(full.groups());
}

void Aggregation::add(GroupTable groups) {
  if (const std::unique_lock lock = lock_soon(mutex_); merged_.size() == 0) std::swap(merged_, groups);
  if (groups.size() != 0) add(groups.groups());
}

void Aggregation::merge_sorted_tables() {
  std::deque<GroupTable> tables = sorted_.take_tables();
  for_each_index(tables.size(), resources_.threads, [&](std::size_t i) { add(std::move(tables[i])); });
}

void Aggregation::combine_partitions(const GroupPartitions::TakeGroups& take) {
  partitions().add(std::exchange(merged_, GroupTable(layout())).groups(), resources_.threads);
  partitions().combine(resources_.threads, take);
}

Chunk Aggregation::tabulate(const PartialGroups& groups, std::span<const u32> order) {
  GroupResults results = tabulate_groups(setup_, groups, order);
  if (results.overflow) {
    const std::scoped_lock lock(mutex_);
    if (!overflow_ || results.overflow->position < overflow_->position) overflow_ = std::move(results.overflow);
  }
  return std::move(results.rows);
}

Chunk Aggregation::tabulate(const PartialGroups& groups) {
  const Buffer<u32> all(groups.entries.size() / layout().stride());
  std::iota(all.data(), all.data() + all.size(), 0);
  return tabulate(groups, all.view());
}

void Aggregation::emit_merged(const TakeResult& take) {
  if (merged_.size() == 0) {
    // With no keys there is one group, even of no rows.
    const std::vector<u64> nothing(layout().stride() + text_padding);
    const u32 only = 0;
    if (layout().key_order.empty()) take(0, tabulate({nothing, merged_.texts().data()}, {&only, 1}));
    return;
  }
  const Buffer<u32> order = order_by_position(first_positions(merged_));
  for_each_range(order.size(), chunk_rows, resources_.threads, [&](std::size_t first, std::size_t count) {
    take(first / chunk_rows, tabulate(merged_.groups(), order.view().subspan(first, count)));
  });
}

void Aggregation::emit_partitions(const TakeResult& take) {
  if (!setup_.aggregate().keeps_order) {
    std::atomic<u64> next = 0;
    return combine_partitions(
        [&](const GroupTable& groups, double /*share*/) { take(next++, tabulate(groups.groups())); });
  }
  GroupOrder order(resources_);
  combine_partitions([&](const GroupTable& groups, double share) {
    order.add(groups, share, [&](std::span<const u32> some) { return tabulate(groups.groups(), some); });
  });
  if (!overflow_)
    for_each_index(order.seal(), resources_.threads, [&](std::size_t range) { take(range, order.range(range)); });
}

void Aggregation::emit(const TakeResult& take) {
  const bool may_be_sorted = !has_unsorted_groups() && !sorted_.is_empty();
  const std::vector<PartialGroups> stretches = may_be_sorted ? sorted_.join_seams() : std::vector<PartialGroups>();
  if (stretches.empty()) {
    merge_sorted_tables();
    partitions_ ? emit_partitions(take) : emit_merged(take);
  } else {
    for_each_index(stretches.size(), resources_.threads, [&](std::size_t i) { take(i, tabulate(stretches[i])); });
  }
  if (overflow_) overflow_->raise();
}

void Aggregation::hand_over(const std::function<void(const GroupTable&)>& take) {
  merge_sorted_tables();
  if (!partitions_) return take(merged_);
  combine_partitions([&](const GroupTable& groups, double /*share*/) {
    const std::scoped_lock lock(mutex_);
    take(groups);
  });
}

}  // namespace graphynx
