#pragma once

#include "operators/sort/sorter.hpp"

namespace graphynx {

// Keeps rows in their order while a few of their columns are sorted and worked on, and then gives them their results.
class OrderRestorer {
 public:
  explicit OrderRestorer(const TableResources& resources)
      : rows_(std::min(resources.memory_bytes / 2, most_waiting_bytes), resources.spilled),
        results_({{0}}, resources.share(2)) {}

  // Returns their numbers.
  Column keep(Table rows);
  // Its first column has the numbers. A row comes out once for each of its results, in the order of their arrival.
  void add_results(Table results) { results_.add(std::move(results)); }
  // The columns that were kept, then those of the results but for the numbers.
  PendingTable next();

 private:
  TableStore rows_;
  Sorter results_;
  std::shared_ptr<const Table> sorted_;
  std::size_t used_ = 0;
  // The part that is in hand, and the number after its last row.
  std::shared_ptr<const Table> part_;
  std::size_t next_part_ = 0;
  u64 end_ = 0;
};

}  // namespace graphynx
