#pragma once

#include "columns/row_store.hpp"

namespace graphynx::verification {

// Keeps the rows of one run, and then holds those of another to them. The last column is the rows' origin.
class Comparison {
 public:
  struct Difference {
    u64 origin;
    // Unset if one run has a row that the other lacks there.
    std::optional<std::size_t> column;
    // Empty for a run that lacks the row.
    std::string first;
    std::string second;
  };

  Comparison(std::size_t columns, double tolerance) : largest(columns), tolerance_(tolerance) {}

  void keep(Chunk rows);
  void compare(const Table& rows);
  void finish();

  std::vector<double> largest;
  u64 rows_compared = 0;
  std::optional<Difference> first_difference;

 private:
  bool has_next();
  void compare_row(const Table& rows, std::size_t row);
  void part_at(u64 origin, bool is_in_first);

  double tolerance_;
  // Made with the first rows, which show its columns.
  std::unique_ptr<RowStore> kept_;
  std::size_t next_part_ = 0;
  Table part_;
  std::size_t used_ = 0;
  bool has_parted_ = false;
};

}  // namespace graphynx::verification
