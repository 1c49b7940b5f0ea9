#pragma once

#include "graph/source.hpp"

// Values as people and their programs spell them in cells.
namespace graphynx::csv {

// No-break spaces too.
std::string_view without_padding(std::string_view text);

// As `parse_word`, in a column's style.
std::optional<u64> parse_cell(const DType& type, std::string_view text, Latitude latitude, const CellStyle& style);

// Whether it is of that type in any style.
bool fits_some_style(const DType& type, std::string_view text, Latitude latitude);

}  // namespace graphynx::csv
