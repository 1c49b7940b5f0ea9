#pragma once

#include "columns/table_store.hpp"
#include "operators/table_sink.hpp"

namespace graphynx {

// A stable sort. What does not fit its memory goes to disk in sorted runs, which are merged as they are read.
class Sorter {
 public:
  Sorter(std::vector<SortKey> keys, TableResources resources, std::optional<u64> limit = {})
      : keys_(std::move(keys)),
        resources_(std::move(resources)),
        wanted_(limit.value_or(~u64{0})),
        store_(0, resources_.spilled) {}

  void add(Table rows);
  // After the last `add`. What it gives must be used before the sorter goes.
  PendingTable next();

 private:
  struct Sorted {
    Table table;
    std::vector<u32> order;
  };
  // Neighbouring parts of the store.
  struct Run {
    std::size_t next_part;
    std::size_t end_part;
    std::shared_ptr<const Table> head = {};
    std::size_t used = 0;
  };
  struct Stretch {
    std::shared_ptr<const Table> table;
    std::size_t first;
    std::size_t rows;
  };

  Sorted sort_held();
  void hold(Table rows);
  void keep_best();
  void spill();
  PendingTable next_in_memory();
  PendingTable next_merged();
  void take_least(std::vector<Stretch>& stretches);

  std::vector<SortKey> keys_;
  TableResources resources_;
  // The rows that are still to be given.
  u64 wanted_;
  std::vector<Table> held_;
  std::size_t held_rows_ = 0;
  std::size_t held_bytes_ = 0;
  // Once there are enough rows: the last of those that are wanted so far.
  std::optional<Table> threshold_;
  TableStore store_;
  std::vector<Run> runs_;
  std::optional<Sorted> sorted_;
  std::size_t given_ = 0;
};

// The rows of a sorter, one at a time.
class SortedRows {
 public:
  explicit SortedRows(Sorter& sorter) : sorter_(sorter) { refill(); }

  explicit operator bool() const { return table != nullptr; }
  void advance() {
    if (++row == table->rows) refill();
  }

  std::shared_ptr<const Table> table;
  std::size_t row = 0;

 private:
  void refill();

  Sorter& sorter_;
};

}  // namespace graphynx
