#pragma once

#include "formats/csv/file_head.hpp"

namespace graphynx::csv {

struct TableHead {
  // Without its positions.
  CsvLayout layout;
  // Distinct, and none is empty.
  std::vector<std::string> names;
  // The guesses that a user would want to check.
  std::vector<std::string> notes;
};

// Finds the dialect and the header, and leaves `head` and the file's `data_offset` at the first row.
TableHead read_table_head(FileHead& head, SourceFile& file, ReadOptions options);

}  // namespace graphynx::csv
