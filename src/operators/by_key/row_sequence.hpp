#pragma once

#include <functional>

#include "columns/row_store.hpp"

namespace graphynx {

struct RowRange {
  u64 first;
  std::size_t count;
};

// Appends the fewest parts of the range that have at most so many rows.
void cut_evenly(RowRange range, std::size_t most_rows, std::vector<RowRange>& parts);

// Rows in order, in memory or on disk, of which any thread can read any range. Copying one copies no rows, and reading
// copies none unless the range spans several pieces.
class RowSequence {
 public:
  explicit RowSequence(Chunk rows);
  // The store is sealed.
  explicit RowSequence(std::shared_ptr<const RowStore> store, std::size_t partition = 0);

  u64 rows() const;
  std::size_t columns() const { return columns_.size(); }
  Chunk shape() const { return read(0, 0); }
  // Both count the columns that `pick` has dropped as well. The second is of the piece with the widest rows.
  u64 bytes() const;
  std::size_t row_bytes() const;

  RowSequence pick(std::span<const std::size_t> places) const;
  RowSequence pick(std::size_t first, std::size_t count) const;
  RowSequence slice(RowRange range) const;
  // `other` has as many rows.
  void add_columns(const RowSequence& other);

  Vector read(std::size_t column, u64 first, std::size_t count) const;
  Chunk read(u64 first, std::size_t count) const;
  Chunk read(std::span<const RowRange> ranges) const;
  Chunk read_all() const { return read(0, rows()); }

  // The rows with those numbers, and a null for a negative one. Neighbours should have numbers that are close.
  Vector take(std::size_t column, std::span<const i64> rows) const;

  // Ranges of at most so many rows and bytes that cover all rows. They end where pieces do, if they can.
  std::vector<RowRange> runs(std::size_t most_rows, std::size_t most_bytes) const;

 private:
  struct Source;
  struct SourceColumn {
    std::shared_ptr<const Source> source;
    std::size_t place;
  };

  explicit RowSequence(std::shared_ptr<const Source> source);

  std::vector<std::shared_ptr<const Source>> sources_;
  std::vector<SourceColumn> columns_;
};

// Takes some rows of a result, and the number of the first. Any thread may call it, in any order.
using Emit = std::function<void(u64 first, Chunk rows)>;

// Keeps what `produce` emits.
RowSequence collect_rows(Chunk shape, const SpillSettings& settings, const std::function<void(const Emit&)>& produce);

}  // namespace graphynx
