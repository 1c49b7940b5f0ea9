#include "formats/csv/sample.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/portable.hpp"
#include "columns/cells.hpp"

namespace graphynx::csv {
namespace {

void count_cells(SampledRecord& record) {
  record.filled = 0;
  for (std::size_t field = 0; field < record.cells.size(); ++field) {
    if (record[field].empty()) continue;
    ++record.filled;
    record.reach = field + 1;
  }
}

// Above a table that is lined up with blanks, a name such as `Time (s)` may hold single spaces.
void join_words(SampledRecord& record, std::size_t width) {
  std::vector<Cell> names;
  for (const Cell& cell : record.cells) {
    if (cell.is_quoted || is_value(look_of(cell.content))) return;
    const char* last_end = names.empty() ? nullptr : names.back().content.data() + names.back().content.size();
    if (last_end == cell.content.data() - 1 && *last_end == ' ') {
      std::string_view& name = names.back().content;
      name = {name.data(), name.size() + 1 + cell.content.size()};
    } else {
      names.push_back(cell);
    }
  }
  if (names.size() != width) return;
  record.cells = std::move(names);
  count_cells(record);
}

// The records end in a header and one or two rows of that width, which may end in a delimiter.
bool ends_in_short_table(const std::vector<SampledRecord>& records, std::size_t width) {
  const auto has_value = [](const Cell& cell) { return is_value(look_of(cell.content)); };
  std::size_t rows = 0;
  for (const SampledRecord& record : std::views::reverse(records)) {
    if (record.is_blank()) continue;
    if (std::ranges::none_of(record.cells, has_value))
      return rows != 0 && record.filled > 2 && record.filled + 1 >= width && record.reach <= width;
    if (record.cells.size() != width) break;
    ++rows;
  }
  return false;
}

// The most usual, or that of an earlier table if the file has several.
std::size_t table_width(const std::vector<SampledRecord>& records) {
  std::vector<std::size_t> widths;
  // Lines that start with a hash count only if they are nearly all there is.
  for (const bool counts_hashes : {false, true}) {
    if (widths.size() >= 2) break;
    widths.clear();
    for (const SampledRecord& record : records) {
      if (record.filled != 0 && !record.is_unclosed && (counts_hashes || !record.has_hash()))
        widths.push_back(record.cells.size());
    }
  }
  std::map<std::size_t, std::size_t> counts;
  std::size_t most = 0;
  for (const std::size_t width : widths) most = std::max(most, width > 1 ? ++counts[width] : 0);
  // Pairs of a key and a value may outnumber the rows of the table that they describe.
  const bool has_wide_table = !widths.empty() && widths.back() > 2 &&
                              (counts[widths.back()] >= 3 || ends_in_short_table(records, widths.back()));
  for (auto width = widths.begin(); width != widths.end(); ++width) {
    const std::size_t count = counts[*width];
    const bool is_last_table = has_wide_table && *width == widths.back() && counts[2] == most;
    const bool is_table = *width > 2 ? count == most || is_last_table || (count >= 8 && 3 * count >= most)
                                     : *width == 2 && count == most && !has_wide_table;
    if (is_table) return std::cmp_greater(2 * count, std::count(width, widths.end(), 1)) ? *width : 1;
  }
  return most == 0 ? 1 : std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

Look look_of(std::string_view text) {
  text = without_padding(text);
  if (text.empty()) return Look::empty;
  if (gx_spells_null(as_text(text))) return Look::null;
  // `£000` is a unit.
  const std::size_t digits = text.find_first_of("0123456789");
  if (text.size() > 64 || (digits != std::string_view::npos && text.substr(digits) == "000")) return Look::text;
  if (digits == std::string_view::npos) {
    if (text.size() < 3 || text.size() > 5) return Look::text;
    if (parse_word(DType::boolean, text, TypeStrictness::guessed)) return Look::flag;
    return parse_word(DType::f64, text, TypeStrictness::guessed) ? Look::null : Look::text;
  }
  // Integers and codes such as `user17` are most cells, and need no trial of every style.
  if (text.find_first_not_of("0123456789", digits) == std::string_view::npos) {
    if (digits == 0) return Look::number;
    const auto is_letter = [](char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; };
    if (std::ranges::all_of(text.substr(0, digits), is_letter)) return Look::text;
  }
  if (!gx_letter_at(as_text(text), 0) && fits_some_style(DType::f64, text, TypeStrictness::declared))
    return Look::number;
  i64 time = 0;
  return fits_some_style(DType::timestamp, text, TypeStrictness::declared) ||
                 gx_parse_time(as_text(text), 0, GX_DECLARED, &time)
             ? Look::instant
             : Look::text;
}

SampledRecord::SampledRecord(std::size_t start, std::string_view bytes, bool has_open_quote, std::vector<Cell> found)
    : offset(start), text(bytes), is_unclosed(has_open_quote), cells(std::move(found)) {
  count_cells(*this);
  for (const Cell& cell : cells) {
    const std::size_t mark = cell.content.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    hash = 31 * hash + std::hash<std::string_view>()(cell.content.substr(mark));
  }
}

std::string_view SampledRecord::operator[](std::size_t field) const {
  return field < cells.size() ? without_padding(cells[field].content) : "";
}

bool SampledRecord::is_rule() const {
  return filled != 0 && std::ranges::all_of(cells, [](const Cell& cell) {
           return cell.content.find_first_not_of("-=+ ") == std::string_view::npos;
         });
}

Sample::Sample(std::string_view bytes, bool is_all, const CsvDialect& dialect)
    : is_parted_by_blanks(has_runs_of_blanks(dialect)) {
  std::vector<Cell> cells;
  for (std::size_t offset = 0; offset < bytes.size();) {
    Record scanned = scan_record(bytes.substr(offset), is_all, dialect, &cells);
    // A quote that is still open at the end of the sample may be a stray.
    if (scanned.status == Record::Status::incomplete && bytes.size() - offset > bytes.size() / 2)
      scanned = scan_record(bytes.substr(offset), true, dialect, &cells);
    if (scanned.size == 0) break;
    records.emplace_back(offset, bytes.substr(offset, scanned.size), scanned.status == Record::Status::unclosed_quote,
                         cells);
    offset += scanned.size;
  }
  width = table_width(records);
  if (!is_parted_by_blanks) return;
  for (SampledRecord& record : records) {
    if (record.cells.size() > width && !record.is_unclosed && !record.has_hash()) join_words(record, width);
  }
}

}  // namespace graphynx::csv
