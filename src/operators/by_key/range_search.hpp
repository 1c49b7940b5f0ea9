#pragma once

#include "operators/by_key/workspace.hpp"
#include "operators/sort/sort_keys.hpp"

// Finding where values fall among sorted ones. The values are 64-bit numbers, timestamps or times. Each is turned into
// a mark: a word that rises with the sort order, whichever its direction.
namespace graphynx {

Buffer<u64> marks_of(const Vector& values, bool descending);

// For each of some values, what is sought: the first mark that is not below its own, or with `skips_equal` above it.
struct SearchTargets {
  // `distance` is a word of the values' type, and is negative for what comes earlier in the order. What is sought is
  // the first value at least that far on, or with `is_end` the first that is further.
  SearchTargets(const Vector& values, bool descending, u64 distance, bool is_end);

  // Merges the targets of `some`, which rise, with sorted marks. The first of those is numbered `first_row`.
  void find(RowRange some, std::span<const u64> sorted, i64 first_row, i64* rows) const;
  // The same for all targets, each among the marks of its own run of rows. `ends` has the end of each row's run.
  void find_within_runs(std::span<const u64> sorted, const i64* ends, i64* rows) const;

  bool is_past(u64 mark, u64 target) const { return skips_equal ? mark <= target : mark < target; }

  Buffer<u64> marks;
  bool skips_equal;
};

// A sorted column of any length. It keeps one mark for each page of rows, and reads a page only for targets within it.
class RangeSearch {
 public:
  RangeSearch(RowSequence rows, const SortKey& key, const Workspace& workspace);

  // The rows that are not null.
  i64 first() const { return first_; }
  i64 end() const { return end_; }

  // Gives a row from `first()` to `end()` for each of the targets of `some`, which rise.
  void find(const SearchTargets& targets, RowRange some, i64* rows) const;

 private:
  RowSequence rows_;
  SortKey key_;
  i64 first_ = 0;
  i64 end_;
  std::vector<u64> last_marks_;
};

// The values that are not null, among some sorted ones.
RowRange valid_rows(const Vector& values, RowRange among, bool nulls_first);

}  // namespace graphynx
