#pragma once

#include "formats/csv/sample.hpp"

// Quotes that are not needed mean nothing to other readers. So where one of our guesses would go wrong, the writer pins
// a line by quoting all of its cells, and the reader then takes that line as it stands. A row of nulls is pinned by a
// CRLF in a file of LFs instead, since Polars would take `""` for text, and its whole column with it.
namespace graphynx::csv {

// The records, with the header, by which the writer judges a file and the reader knows a pinned header.
inline constexpr std::size_t judged_records = 65;

// In a file of one column, a pinned header also means that cells with any of these are quoted.
inline constexpr std::string_view possible_delimiters = ",;|\t ";

// Every cell that is not empty is quoted, though one need not be.
bool is_pinned(std::span<const Cell> cells);

// The first line is all in quotes, above rows that fit it and have only the quotes that they need.
bool has_pinned_header(const Sample& sample);

// Other lines than empty rows end in CRLF, which then pins nothing.
bool ends_lines_in_crlf(std::span<const SampledRecord> records);

// The last is pinned, and the one above it shows that not all are quoted so.
bool ends_in_pinned_row(std::span<const SampledRecord> rows);

// The text starts with a record. A file whose lines end in CRLF has the empty row among its repeatable lines.
bool is_pinned_row_of_nulls(std::string_view text, const CsvLayout& layout);

// The writer tells a row from a header that it equals by one pair of quotes, for which such a header leaves no room.
bool could_be_spelt_as_row(const SampledRecord& header, char delimiter);

}  // namespace graphynx::csv
