#pragma once

#include <array>

#include "operators/window/sliding.hpp"

namespace graphynx {

// What is in hand of the partition that is being worked on. Rows are numbered from the first of all partitions.
struct PartitionView {
  const Table& table;
  // For each row of the table, the first of those that are equal to it in the order.
  std::span<const i64> first_peers;
  // The number of the table's first row.
  i64 base;
  i64 start;
  i64 end;
  // If not, more rows may follow `end`.
  bool is_whole;

  i64 first_peer(i64 row) const { return first_peers[row - base]; }
};

// Works through sorted rows as far as those in hand allow, and so needs only its frame in memory.
class WindowFunction {
 public:
  // `value` is the place of its argument in the table, which starts with the window's keys.
  WindowFunction(const Window& window, const Window::Function& function, std::size_t value, const DType& result_type);

  void advance(const PartitionView& view);
  // The first row that has no result yet, and the first that it may still look at.
  i64 done() const { return row_; }
  i64 first_needed() const;

  // Of the rows before `done`, for the caller to take away.
  Column results;

 private:
  struct Range {
    i64 first = 0;
    i64 end = 0;
  };

  void start_partition(i64 start);
  // `cursor` is where the bound was for the row before. False if more rows are needed to tell.
  bool locate(const Frame::Bound& bound, bool is_end, const PartitionView& view, i64& cursor) const;
  bool is_before(i64 other, const Frame::Bound& bound, bool is_end, const PartitionView& view) const;
  void move(std::size_t side, Range to, const PartitionView& view);
  bool add_aggregate(const PartitionView& view);
  void add_rank(const PartitionView& view);

  const Window& window_;
  const Window::Function& function_;
  std::size_t value_;
  std::unique_ptr<SlidingAggregate> aggregate_;
  i64 partition_ = -1;
  i64 row_ = 0;
  u64 dense_rank_ = 0;
  Range frame_;
  i64 peers_end_ = 0;
  // What the aggregate's queues hold.
  std::array<Range, 2> held_;
};

}  // namespace graphynx
