#include "formats/csv/repeated_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "columns/cells.hpp"

namespace graphynx::csv {
namespace {

std::string_view without_mark(std::string_view text) {
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

// Our writer quotes one cell of a row that is made of its header's names.
bool is_quoted_alike(std::span<const Cell> cells) {
  return std::ranges::all_of(cells, [&](const Cell& cell) { return cell.is_quoted == cells[0].is_quoted; });
}

}  // namespace

std::string folded_name(std::string_view name) { return to_lower(without_padding(without_mark(name))); }

bool repeats_header(std::span<const Cell> cells, const CsvLayout& layout) {
  const auto is_name = [](const std::string& name, const Cell& cell) { return without_mark(cell.content) == name; };
  return !layout.header.empty() && layout.header.size() <= cells.size() &&
         std::equal(layout.header.begin(), layout.header.end(), cells.begin(), is_name) &&
         is_quoted_alike(cells.first(layout.header.size()));
}

bool respells_header(std::span<const Cell> cells, const CsvLayout& layout) {
  const std::vector<std::string>& names = layout.folded_header;
  const auto is_name = [](const std::string& name, const Cell& cell) { return folded_name(cell.content) == name; };
  return !names.empty() && names.size() <= cells.size() &&
         std::equal(names.begin(), names.end(), cells.begin(), is_name) && is_quoted_alike(cells.first(names.size()));
}

void refuse_reordered_header(std::span<const Cell> cells, const SourceFile& file) {
  const CsvLayout& layout = *file.layout;
  if (layout.folded_header.empty() || cells.size() < layout.folded_header.size()) return;
  cells = cells.first(layout.folded_header.size());
  if (std::ranges::count(layout.folded_header, folded_name(cells[0].content)) == 0 || !is_quoted_alike(cells)) return;
  std::vector<std::string> found;
  for (const Cell& cell : cells) found.push_back(folded_name(cell.content));
  std::vector<std::string> names = layout.folded_header;
  if (found == names) return;
  const std::string line = join(found, std::string(1, layout.dialect.delimiter));
  std::ranges::sort(names);
  std::ranges::sort(found);
  if (names != found) return;
  throw DataError(
      fmt::format("{} repeats its header in another order: {}", file.name(), quote(line)),
      "read the files that were joined into it by a pattern, or add `repeated_header: keep` if it is a row");
}

}  // namespace graphynx::csv
