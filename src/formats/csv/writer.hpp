#pragma once

#include <graphynx/file_options.hpp>
#include <graphynx/table.hpp>
#include <string>

// RFC 4180 with LF line ends. Null is an empty cell and empty text is `""`.
namespace graphynx::csv {

// A tensor takes a cell for each element.
void append_rows(std::string& out, const Table& table, std::span<const std::size_t> columns, char delimiter);

// With the delimiter after it.
void append_cell(std::string& out, std::string_view cell, char delimiter);

// A spreadsheet would run it, unless it has a `'` before it.
bool looks_like_formula(std::string_view cell);
Table with_formulas_defused(Table table);
// With a byte order mark for a spreadsheet, which would otherwise not take the file for UTF-8.
std::string file_start(std::vector<std::string> header, const WriteOptions& options);

}  // namespace graphynx::csv
