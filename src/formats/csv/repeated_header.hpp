#pragma once

#include "formats/csv/record.hpp"

// Where files have been joined into one, the header of each stands among the rows.
namespace graphynx::csv {

// In lower case, and without blanks around it.
std::string folded_name(std::string_view name);

// The cells are the header's names, letter for letter.
bool repeats_header(std::span<const Cell> cells, const CsvLayout& layout);
// They are its names but for case and blanks. Never true without a `folded_header`.
bool respells_header(std::span<const Cell> cells, const CsvLayout& layout);
// Throws if they are its names in another order, since the rows below would then have their values in other columns.
void refuse_reordered_header(std::span<const Cell> cells, const SourceFile& file);

}  // namespace graphynx::csv
