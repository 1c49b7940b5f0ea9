#pragma once

#include <graphynx/table.hpp>
#include <string>

// RFC 4180 with LF line ends. Null is an empty cell and empty text is `""`.
namespace graphynx::csv {

// A tensor takes a cell for each element.
void append_rows(std::string& out, const Table& table, std::span<const std::size_t> columns, char delimiter);
void append_record(std::string& out, std::span<const std::string> cells, char delimiter);

// With the delimiter after it.
void append_cell(std::string& out, std::string_view cell, char delimiter);

}  // namespace graphynx::csv
