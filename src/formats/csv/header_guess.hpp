#pragma once

#include "formats/csv/sample.hpp"

namespace graphynx::csv {

struct TableStart {
  // The record of the sample that starts the header, or else the rows.
  std::size_t record = 0;
  std::size_t header_rows = 1;
  // The header stands in a comment, as in `# x y z`.
  bool is_commented = false;
  // It has no name for the first column, as when R writes the names of rows.
  bool lacks_first_name = false;
  // The last row of the header may as well be a row.
  bool is_in_doubt = false;
  // See pinning.hpp.
  bool is_pinned = false;

  bool operator==(const TableStart&) const = default;
};

// Where in doubt it takes the first line for the header, so that no row is passed over. Without `may_skip` it always
// starts there. The sample must have a record that is not blank.
TableStart guess_table_start(const Sample& sample, bool may_skip);

}  // namespace graphynx::csv
