#pragma once

#include "operators/aggregate/group_table.hpp"
#include "operators/resources.hpp"

namespace graphynx {

// The position at which each group first appeared.
Vector first_positions(const GroupTable& groups);
// The rows of a vector of positions, from the earliest.
Buffer<u32> order_by_position(const Vector& positions);

// Puts the results of an aggregate's partitions in order of first appearance, by a sample sort. The rows of each
// partition are stored by ranges of positions. Each range is then gathered and sorted in cache, by one thread. A
// partition is a random sample of the groups, so the first that is ready gives ranges of about equal size.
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
  void choose_ranges(const GroupTable& sample, const Vector& positions, double share);

  Resources resources_;
  std::once_flag has_ranges_;
  // The first position of each range, and then the end of the last.
  std::vector<u64> bounds_;
  // Its last column has the positions.
  std::optional<RowStore> store_;
};

}  // namespace graphynx
