#pragma once

#include "operators/resources.hpp"
#include "operators/sort/partition_view.hpp"

namespace graphynx {

// How sorts and quantiles cut their rows, so that the pieces fit the caches and the budget and keep all threads busy. A
// *run* is the input rows that a thread groups by partition at one time.
class SplitSizes {
 public:
  // By the memory that is available now.
  explicit SplitSizes(const Resources& resources);

  // What one thread may gather at a time.
  u64 thread_bytes() const { return thread_bytes_; }
  // Of the whole input: one thread had best take it as it is.
  bool needs_no_split(const PartitionView& rows) const;
  // Of a partition: it must be split again.
  bool is_too_large(const PartitionView& rows) const;

  std::vector<PartitionView::Run> runs_of(const PartitionView& rows) const;
  // At least 2.
  u64 partitions_for(const PartitionView& rows) const;
  // Fewer than are wanted if rows are long.
  u64 sample_rows(const PartitionView& rows, u64 wanted) const;

 private:
  u64 scale_for(const PartitionView& rows) const;
  u64 share_of(const PartitionView& rows) const;
  u64 run_rows(const PartitionView& rows) const;

  u64 threads_;
  u64 available_bytes_;
  u64 thread_bytes_;
  bool is_on_device_;
};

// Adds a chunk that is longer than a run in slices.
void add_in_runs(RowStore& store, Position position, Chunk rows);

}  // namespace graphynx
