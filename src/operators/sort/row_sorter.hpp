#pragma once

#include <deque>

#include "operators/sink.hpp"
#include "operators/sort/ranked_keys.hpp"
#include "operators/sort/split_sizes.hpp"

namespace graphynx {

inline constexpr u64 no_limit = ~u64{0};

// A stable sort of any number of rows, on all threads and within the memory budget. Its methods are those of a Sink.
//
// It is a sample sort. Splitters from a sample cut the order into ranges that fit a cache. Each run of input rows is
// grouped by range, with all its columns, and each range is then gathered and sorted by the thread that asks for it. So
// nothing is merged, and rows move at random only within a cache. Ranges that do not fit the budget wait on disk, and
// one that is too large for a thread is split again.
class RowSorter {
 public:
  // `shape` has the columns, and no rows. Only the first `limit` rows come out.
  RowSorter(Chunk shape, std::vector<SortKey> keys, Resources resources, u64 limit = no_limit);

  // Any thread, in any order. Equal rows come out in the order of their positions.
  void add(Position position, Chunk rows);
  void combine();
  // What it gives must be run before the sorter goes. Equal keys may span several chunks.
  PendingRows next();
  u64 most_chunks() const { return pieces_.size(); }

  // In place of `next`: each chunk may be asked for once, by any thread.
  Chunk sorted_chunk(std::size_t number) const;
  // The same, but it gives the rows unsorted and their order.
  std::pair<Chunk, Buffer<u32>> chunk_and_order(std::size_t number) const;
  // The count of the rows in the chunks before it.
  u64 first_row_of(std::size_t number) const { return pieces_[number].first_row; }

 private:
  // The rows of one chunk of the result.
  struct Piece {
    PartitionView rows;
    PartitionView::Run run;
    u64 first_row;
    bool is_in_order;
  };

  bool is_in_order(const PartitionView& rows) const;
  void rank_shared_dictionaries();
  void add_pieces(const PartitionView& rows, std::span<const PartitionView::Run> runs, bool is_in_order);
  void add_in_order(const PartitionView& rows);
  void split(const PartitionView& rows);

  std::vector<SortKey> keys_;
  Resources resources_;
  u64 limit_;
  // The input, then the ranges of each split.
  std::deque<RowStore> stores_;
  SplitSizes sizes_{resources_};
  // Of the dictionaries that all the input shares.
  RankedKeys ranked_;
  std::vector<Piece> pieces_;
  u64 rows_in_pieces_ = 0;
  std::size_t given_ = 0;
};

}  // namespace graphynx
