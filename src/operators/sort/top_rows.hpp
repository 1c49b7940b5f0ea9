#pragma once

#include <mutex>

#include "operators/sort/row_sorter.hpp"

namespace graphynx {

// The first `limit` rows of a stable sort. Its methods are those of a RowSorter.
//
// Threads drop the rows that come after a shared threshold, and pool the rest. When the pool has twice the rows that
// are wanted, the thread that filled it draws a sample, takes a row of that which is a little past the limit as the new
// threshold, and filters the pool. Only the rows that are left at the end are sorted.
class TopRows {
 public:
  TopRows(Chunk shape, std::vector<SortKey> keys, const Resources& resources, u64 limit);

  void add(Position position, Chunk rows);
  void combine();
  PendingRows next() { return sorter_.next(); }
  u64 most_chunks() const { return sorter_.most_chunks(); }
  Chunk sorted_chunk(std::size_t number) const { return sorter_.sorted_chunk(number); }

 private:
  struct Candidates {
    Position position;
    Chunk rows;
  };

  struct Pool {
    std::vector<Candidates> parts;
    u64 rows = 0;
    u64 bytes = 0;

    void add(Candidates part);
  };

  // At least `limit` rows come before it or are it. Rows of later positions that equal it are not needed.
  struct Threshold {
    Chunk keys;
    Position position;
  };

  bool is_full(const Pool& pool) const { return pool.rows / 2 > limit_; }
  void narrow(Pool& pool);
  void try_threshold(Pool& pool, u64 seed);
  void tighten(Threshold threshold);

  std::vector<SortKey> keys_;
  // The places of the keys, and the same keys for a chunk of only those columns.
  std::vector<std::size_t> key_columns_;
  std::vector<SortKey> picked_keys_;
  Resources resources_;
  u64 limit_;
  // A larger pool goes to the sorter, which can spill.
  u64 most_pool_bytes_;
  RowSorter sorter_;
  std::mutex mutex_;
  std::shared_ptr<const Threshold> threshold_;
  Pool pool_;
};

}  // namespace graphynx
