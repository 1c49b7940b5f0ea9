#pragma once

#include "formats/csv/sample.hpp"

// Quotes that are not needed mean nothing to other readers. So where one of our guesses would go wrong, the writer pins
// a line by quoting all of its cells, and the reader then takes that line as it stands.
namespace graphynx::csv {

// The records, with the header, by which the writer judges a file and the reader knows a pinned header.
inline constexpr std::size_t judged_records = 65;

// In a file of one column, a pinned header also means that cells with any of these are quoted.
inline constexpr std::string_view possible_delimiters = ",;|\t ";

// Every cell that is not empty is quoted, though one need not be.
bool is_pinned(std::span<const Cell> cells);

// The first line is all in quotes, above rows that fit it and have only the quotes that they need.
bool has_pinned_header(const Sample& sample);

}  // namespace graphynx::csv
