#pragma once

#include <string>
#include <string_view>

#include "base/numbers.hpp"
#include "columns/vector.hpp"

// Values as JSON. Dates and timestamps are strings, and floats that are not finite are spelt as Python and DuckDB do.
namespace graphynx {

void append_json_text(std::string& out, std::string_view text);
void append_json_word(std::string& out, const DType& type, u64 word);
void append_json_list(std::string& out, const DType& element, std::string_view list);
// A tensor is an array.
void append_json_cell(std::string& out, const Vector& column, std::size_t row);

}  // namespace graphynx
