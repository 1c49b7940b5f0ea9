#pragma once

#include "operators/aggregate/group_table.hpp"
#include "operators/sort/row_sorter.hpp"

namespace graphynx {

// The position at which each group first appeared.
Vector first_positions(const GroupTable& groups);
// The rows of a vector of positions, from the earliest.
Buffer<u32> order_by_position(const Vector& positions);

// Puts the results of an aggregate's partitions in order of first appearance, by a sample sort. The rows of each
// partition are stored by ranges of positions. Each range is then gathered and sorted in cache, by one thread. A
// partition is a random sample of the groups, so the first that is ready gives ranges of about equal size.
//
// If the groups are so many beside the memory that a partition would have few rows for each range, the rows go to a
// RowSorter. That takes one more pass over them, but splits in as many levels as it needs.
class GroupOrder {
 public:
  // Makes a row of each group that it is given the number of, counting from 0.
  using Tabulate = std::function<Chunk(std::span<const u32>)>;

  explicit GroupOrder(const Resources& resources) : resources_(resources) {}

  // Threads may add at once. `share` is that of all groups which these are expected to be.
  void add(const GroupTable& groups, double share, const Tabulate& tabulate);
  // After the last `add`. Returns the count of ranges.
  std::size_t seal();
  // Threads may read at once.
  Chunk range(std::size_t number) const;

 private:
  // Leaves `bounds_` empty if the ranges would be too many.
  void choose_ranges(const GroupTable& sample, const Vector& positions, double share);

  Resources resources_;
  std::once_flag has_ranges_;
  // The first position of each range, and then the end of the last.
  std::vector<u64> bounds_;
  // One of these has the rows, with their positions as the last column.
  std::optional<RowStore> store_;
  std::optional<RowSorter> sorter_;
};

}  // namespace graphynx
