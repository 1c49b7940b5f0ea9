#pragma once

#include <functional>

#include "columns/row_store.hpp"

namespace graphynx {

// One partition of a sealed RowStore, read a few parts at a time. Threads may read at once.
class PartitionView {
 public:
  // The parts from `first` up to `end`.
  struct Run {
    std::size_t first;
    std::size_t end;
    u64 rows;
  };

  explicit PartitionView(RowStore& store, std::size_t partition = 0);
  // Of each partition.
  static std::vector<PartitionView> all_of(RowStore& store, unsigned threads);

  const RowStore& store() const { return *store_; }
  std::size_t partition() const { return partition_; }
  const Chunk& shape() const { return store_->shape(); }
  u64 rows() const { return rows_; }
  u64 bytes() const { return bytes_; }
  bool has_spilled() const { return store_->has_spilled(); }

  // Runs that have rows, and at most so many rows and bytes unless one part has more.
  std::vector<Run> runs(u64 most_rows, u64 most_bytes) const;
  Run whole() const { return {0, store_->size(), rows_}; }
  Chunk read(const Run& run) const;
  // Copies no rows.
  void for_each_fragment(const Run& run, const std::function<void(Chunk)>& visit) const;
  // For the last reading. It gives the memory back if the store has no other partition.
  Chunk take(const Run& run) const;

  // Those columns of `count` rows, or of all if there are fewer, which are spread evenly but at random. There is at
  // least one.
  Chunk sample(std::span<const std::size_t> columns, std::size_t count, unsigned threads) const;

 private:
  PartitionView() = default;

  std::size_t rows_of(std::size_t part) const {
    return store_->starts_of(part)[partition_ + 1] - store_->starts_of(part)[partition_];
  }

  RowStore* store_ = nullptr;
  std::size_t partition_ = 0;
  u64 rows_ = 0;
  u64 bytes_ = 0;
};

// A stratified sample: the rows are cut into `count` equal stretches, and one row of each is drawn.
class SampleDraw {
 public:
  SampleDraw(u64 rows, u64 count, u64 seed = 0) : rows_(rows), count_(std::min(count, rows)), seed_(seed) {}

  u64 count() const { return count_; }
  u64 row(u64 draw) const;
  // The drawn rows among `rows` from `first` on, counted from `first`.
  std::vector<u32> rows_among(u64 first, u64 rows) const;

 private:
  u64 rows_;
  u64 count_;
  u64 seed_;
};

}  // namespace graphynx
