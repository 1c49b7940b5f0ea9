#pragma once

#include <graphynx/file_options.hpp>

#include "formats/csv/header_guess.hpp"

namespace graphynx::csv {

struct TableGuess {
  CsvDialect dialect;
  // Its records are the first of the lines.
  Sample sample;
  // Means nothing if all of them are blank.
  TableStart start = {};
};

// The dialect of a file's first lines, and where its table starts. `delimiter` is that of a table of one column.
TableGuess guess_table(std::string_view lines, bool is_all, ReadOptions options, char delimiter = ',');

}  // namespace graphynx::csv
