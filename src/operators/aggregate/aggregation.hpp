#pragma once

#include "operators/aggregate/group_partitions.hpp"
#include "operators/aggregate/group_results.hpp"
#include "operators/aggregate/sorted_groups.hpp"

namespace graphynx {

// One aggregate during one run. Each thread of the CPU has a PreAggregator, and devices and other processes bring
// partial groups. While the groups are few, they all merge into one table. Once they are many, they go to
// GroupPartitions, and each partition is tabulated by the thread that has combined it. GroupOrder then restores the
// order of first appearance, if a later step can tell it.
class Aggregation {
 public:
  // Takes chunks of the result from any thread. Their numbers give their order.
  using TakeResult = std::function<void(u64 number, Chunk rows)>;

  // The workers of so many aggregates run at once and share the memory.
  Aggregation(const AggregateSetup& setup, const Resources& resources, std::size_t aggregates);

  const GroupLayout& layout() const { return setup_.layout; }
  std::size_t worker_table_bytes() const { return worker_table_bytes_; }
  std::size_t worker_buffer_bytes() const { return worker_buffer_bytes_; }

  // Threads may call these at once.
  GroupPartitions& partitions();
  SortedGroups& sorted() { return sorted_; }
  void add(const PartialGroups& groups);
  void add(GroupTable groups);

  // These come after the last `add`.
  bool is_empty() const { return !has_unsorted_groups() && sorted_.is_empty(); }
  // Throws DataError if an integer sum does not fit.
  void emit(const TakeResult& take);
  // Gives the groups as they are, in place of the result. One thread at a time calls `take`.
  void hand_over(const std::function<void(const GroupTable&)>& take);
  u64 spilled_bytes() const { return spilled_bytes_; }

 private:
  bool has_unsorted_groups() const { return partitions_ || merged_.size() != 0; }
  void merge_sorted_tables();
  void combine_partitions(const GroupPartitions::TakeGroups& take);
  Chunk tabulate(const PartialGroups& groups, std::span<const u32> order);
  Chunk tabulate(const PartialGroups& groups);
  void emit_merged(const TakeResult& take);
  void emit_partitions(const TakeResult& take);

  AggregateSetup setup_;
  std::atomic<u64> spilled_bytes_ = 0;
  Resources resources_;
  std::size_t worker_table_bytes_;
  std::size_t worker_buffer_bytes_;
  std::atomic<std::size_t> added_groups_ = 0;
  SortedGroups sorted_;
  std::once_flag has_partitions_;
  std::optional<GroupPartitions> partitions_;

  // Guards the members after it.
  std::mutex mutex_;
  GroupTable merged_;
  std::optional<SumOverflow> overflow_;
};

}  // namespace graphynx
