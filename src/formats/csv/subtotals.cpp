#include "formats/csv/subtotals.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "formats/csv/totals.hpp"

namespace graphynx::csv {
namespace {

using Rows = std::span<const SampledRecord>;

std::optional<std::size_t> label_in(const SampledRecord& row) {
  const auto found = std::ranges::find_if(row.cells, [](const Cell& cell) {
    return cell.content.size() > 1 && (cell.content[0] < '0' || cell.content[0] > '9') &&
           total_label_of(cell.content) > TotalLabel::weak;
  });
  return found == row.cells.end() ? std::nullopt : std::optional<std::size_t>(found - row.cells.begin());
}

bool sums_up(const SampledRecord& total, Rows addends) {
  TotalTest test(total.cells, false);
  std::size_t rows = 0;
  for (const SampledRecord& row : addends) {
    if (row.cells.size() != total.cells.size() || row.is_blank() || row.is_rule()) continue;
    test.add(row.cells);
    ++rows;
  }
  return rows >= 2 && test.result() == TotalTest::Result::total;
}

bool says_subtotal(std::string_view label) {
  const std::string lower = to_lower(label);
  return lower.find("sub") != std::string::npos || lower.starts_with("zwischen") || lower.starts_with("小");
}

// Tables of statistics often put the total first.
bool starts_with_total(Rows rows, std::size_t fields) {
  const auto is_labelled = [](const SampledRecord& row) { return label_in(row).has_value(); };
  return !rows.empty() && rows[0].cells.size() == fields && is_labelled(rows[0]) &&
         std::ranges::none_of(rows.subspan(1), is_labelled) && sums_up(rows[0], rows.subspan(1));
}

}  // namespace

const SampledRecord* first_subtotal(Rows rows, std::size_t fields) {
  if (starts_with_total(rows, fields)) return rows.data();
  std::size_t start = 0;
  for (std::size_t at = 0; at + 1 < rows.size(); ++at) {
    const SampledRecord& row = rows[at];
    const std::optional<std::size_t> label = row.cells.size() == fields ? label_in(row) : std::nullopt;
    if (!label) continue;
    const Rows above = rows.subspan(start, at - start);
    start = at + 1;
    if (!sums_up(row, above)) continue;
    const auto has_label = [&](const SampledRecord& other) { return other[*label] == row[*label]; };
    const bool is_category = !says_subtotal(row[*label]) && !rows[at + 1].is_blank() &&
                             row.filled >= above.back().filled && std::ranges::count_if(rows, has_label) > 1;
    return is_category ? nullptr : &row;
  }
  return nullptr;
}

}  // namespace graphynx::csv
