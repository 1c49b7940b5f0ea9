#include "formats/csv/pinning.hpp"

#include <algorithm>

#include "formats/csv/table_body.hpp"

namespace graphynx::csv {
namespace {

bool holds_any(const Cell& cell, std::string_view bytes) {
  return cell.content.find_first_of(bytes) != std::string_view::npos;
}

bool has_idle_quotes(const Cell& cell) {
  return cell.is_quoted && !cell.content.empty() && !holds_any(cell, ",;|\t\"\r\n");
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
                            row[0] == header[0] ||
                            without_line_end(row.text).find_first_of("\r\n") != std::string_view::npos;
    if (!is_excused && std::ranges::any_of(row.cells, has_idle_quotes)) return false;
  }
  return true;
}

}  // namespace graphynx::csv
