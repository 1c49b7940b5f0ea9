#include "formats/csv/pinning.hpp"

#include <algorithm>
#include <functional>

#include "formats/csv/repeated_header.hpp"
#include "formats/csv/table_body.hpp"

namespace graphynx::csv {
namespace {

bool holds_any(const Cell& cell, std::string_view bytes) {
  return cell.content.find_first_of(bytes) != std::string_view::npos;
}

bool has_idle_quotes(const Cell& cell) {
  return cell.is_quoted && !cell.content.empty() && !holds_any(cell, ",;|\t\"\r\n");
}

bool starts_with_name(const SampledRecord& row, const SampledRecord& header) {
  const std::string first = folded_name(row[0]);
  return row.cells[0].is_quoted &&
         std::ranges::any_of(header.cells, [&](const Cell& name) { return folded_name(name.content) == first; });
}

}  // namespace

bool is_pinned(std::span<const Cell> cells) {
  return std::ranges::all_of(cells, [](const Cell& cell) { return cell.is_quoted || cell.content.empty(); }) &&
         std::ranges::any_of(cells, has_idle_quotes);
}

bool has_pinned_header(const Sample& sample) {
  if (sample.records.empty()) return false;
  const SampledRecord& header = sample.records[0];
  if (header.is_unclosed || header.is_blank() || !std::ranges::all_of(header.cells, &Cell::is_quoted) ||
      (has_values(header) &&
       (!is_pinned(header.cells) || (header.cells.size() == 1 && holds_any(header.cells[0], " ")))))
    return false;
  const std::size_t count = std::min(sample.records.size(), judged_records);
  for (std::size_t index = 1; index < count; ++index) {
    const SampledRecord& row = sample.records[index];
    if (row.is_unclosed || row.cells.size() != header.cells.size()) return false;
    if (row.cells.size() == 1 && holds_any(row.cells[0], possible_delimiters)) {
      if (!row.cells[0].is_quoted) return false;
      continue;
    }
    // The writer has its reasons to quote these.
    const bool is_excused = (index > 1 && index + 1 == sample.records.size() && is_pinned(row.cells)) ||
                            row[0] == header[0] || starts_with_name(row, header) ||
                            without_line_end(row.text).find_first_of("\r\n") != std::string_view::npos;
    if (!is_excused && std::ranges::any_of(row.cells, has_idle_quotes)) return false;
  }
  return true;
}

bool ends_lines_in_crlf(std::span<const SampledRecord> records) {
  return std::ranges::any_of(records, [](const SampledRecord& record) {
    const bool is_empty_row = record.cells.size() > 1 && record.text.size() == record.cells.size() + 1;
    return record.text.ends_with("\r\n") && !is_empty_row;
  });
}

bool ends_in_pinned_row(std::span<const SampledRecord> rows) {
  if (rows.empty() || !is_pinned(rows.back().cells) || rows.back().text.ends_with("\r\n")) return false;
  const auto above = std::find_if_not(rows.rbegin() + 1, rows.rend(), std::mem_fn(&SampledRecord::is_blank));
  return above == rows.rend() || !is_pinned(above->cells);
}

bool is_pinned_row_of_nulls(std::string_view text, const CsvLayout& layout) {
  const std::size_t size = layout.fields - 1;
  if (size == 0 || text.find_first_not_of(layout.dialect.delimiter) != size || text.substr(size, 2) != "\r\n")
    return false;
  return std::ranges::count(layout.repeatable_lines, text.substr(0, size)) == 0;
}

bool could_be_spelt_as_row(const SampledRecord& header, char delimiter) {
  const std::string special{delimiter, '"', '\r', '\n'};
  return std::ranges::count_if(header.cells, [&](const Cell& cell) { return !holds_any(cell, special); }) <= 1;
}

}  // namespace graphynx::csv
