#pragma once

#include <functional>
#include <graphynx/file_options.hpp>
#include <string>

#include "base/large_vector.hpp"
#include "columns/vector.hpp"
#include "graph/source_file.hpp"

// RFC 4180 with LF line ends. Null is an empty cell and empty text is `""`.
namespace graphynx::csv {

CsvDialect written_dialect(char delimiter);

// Empty if the options want none.
std::string header_line(std::vector<std::string> names, const WriteOptions& options);

// A tensor takes a cell for each element. A row that the reader would pass over or cut up gets more quotes.
LargeVector<char> format_rows(const Chunk& rows, char delimiter, std::string_view header);

// The same records, with quotes also around the cells that are picked.
std::string requoted(std::string_view records, char delimiter, const std::function<bool(std::string_view)>& picks);

// With the delimiter after it.
void append_cell(std::string& out, std::string_view cell, char delimiter);

// A spreadsheet would run it, unless it has a `'` before it.
bool looks_like_formula(std::string_view cell);
Chunk with_formulas_defused(Chunk rows);

}  // namespace graphynx::csv
