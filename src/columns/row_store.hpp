#pragma once

#include <atomic>
#include <mutex>

#include "columns/memory_budget.hpp"
#include "columns/spill_files.hpp"
#include "columns/vector_builder.hpp"

namespace graphynx {

namespace detail {
class RowStore;
}  // namespace detail

// Where some rows stand in the order of their input: their batch, and how many chunks that batch gave before them.
struct Position {
  u64 batch = 0;
  u64 piece = 0;

  auto operator<=>(const Position&) const = default;
};

struct SpillSettings {
  // With none, all rows stay in memory.
  MemoryBudget* budget = nullptr;
  // Takes the count of the bytes that go to disk.
  std::atomic<u64>* spilled = nullptr;
  // A bound of the store's own on what stays in memory.
  std::size_t most_held_bytes = ~std::size_t{0};
};

// The rows that a blocking operator keeps. Any thread adds chunks in any order, and they are then read in the order of
// their positions, as parts. A chunk that the budget has no room for goes to disk, by the thread that brought it.
//
// A store may have partitions. The rows of each chunk are then grouped by partition, into fragments, and a partition is
// the fragments of all parts in turn. So adding rows needs no lock and no guess at sizes, and keeps their order.
class detail::RowStore {
 public:
  // `shape` has the columns.
  RowStore(Chunk shape, const SpillSettings& settings, std::size_t partitions = 1);

  // `starts` has the first row of each partition, and then the count of all rows. One partition needs none.
  void add(Position position, Chunk rows, std::vector<u32> starts = {});
  // After the last `add`, and before all that follows.
  void seal();

  const Chunk& shape() const { return shape_; }
  u64 rows() const { return rows_; }
  // As `size_in_bytes` counts them, wherever they are.
  u64 bytes() const { return bytes_; }
  std::size_t held_bytes() const { return reservation_.bytes(); }
  bool has_spilled() const { return has_spilled_; }
  bool has_nulls(std::size_t column) const { return has_nulls_[column]; }
  // Moves all parts to disk, to make room for the work on them.
  void evict(unsigned threads);

  // No part is empty. Threads may read at once.
  std::size_t size() const { return parts_.size(); }
  Position position_of(std::size_t part) const { return parts_[part].position; }
  u64 first_row_of(std::size_t part) const { return parts_[part].first_row; }
  std::size_t rows_of(std::size_t part) const { return parts_[part].starts.back(); }
  std::size_t bytes_of(std::size_t part) const { return parts_[part].bytes; }
  bool is_in_memory(std::size_t part) const { return parts_[part].spilled.file == nullptr; }
  // Null if the part is on disk.
  const Chunk* held(std::size_t part) const { return is_in_memory(part) ? &parts_[part].held : nullptr; }
  // The part that has a row.
  std::size_t part_of(u64 row) const;
  Chunk get(std::size_t part) const;
  // The part is then gone, and its memory is given back.
  Chunk take(std::size_t part);
  // Some neighbouring parts as one chunk.
  Chunk get(std::size_t first_part, std::size_t count, unsigned threads) const;

  // Cuts the parts into runs of neighbours that have at most so many rows and bytes, unless one part has more. Returns
  // the first part of each run, and then the count of all parts.
  std::vector<std::size_t> runs(std::size_t most_rows, std::size_t most_bytes) const;

  std::size_t partitions() const { return partitions_; }
  std::span<const u32> starts_of(std::size_t part) const { return parts_[part].starts; }
  u64 rows_in(std::size_t partition) const;
  // These two are estimates for the parts that are in memory.
  u64 bytes_of(std::size_t part, std::size_t partition) const;
  u64 bytes_in(std::size_t partition) const;
  Chunk fragment(std::size_t part, std::size_t partition) const;
  // Some rows of one column of a fragment that is on disk.
  Vector read(std::size_t part, std::size_t partition, std::size_t column, std::size_t first, std::size_t count) const;
  // All the rows of a partition, in order.
  Chunk gather(std::size_t partition, unsigned threads = 1) const;

 private:
  struct StoredPart {
    Position position;
    std::vector<u32> starts;
    std::size_t bytes;
    // One of these has the rows.
    Chunk held = {};
    SpillFiles::Place spilled = {};
    std::size_t held_bytes = 0;
    u64 first_row = 0;
  };

  void spill(StoredPart& part);

  Chunk shape_;
  SpillSettings settings_;
  std::size_t partitions_;
  Reservation reservation_;
  SpillFiles files_;
  std::mutex mutex_;
  std::vector<StoredPart> parts_;
  std::vector<bool> has_nulls_;
  std::atomic<u64> rows_ = 0;
  std::atomic<u64> bytes_ = 0;
  std::atomic<bool> has_spilled_ = false;
};

using detail::RowStore;

}  // namespace graphynx
