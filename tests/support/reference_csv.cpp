#include "support/reference_csv.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace graphynx::test {
namespace {

struct Record {
  Row cells;
  bool is_unclosed = false;
  // With its line end.
  std::size_t size = 0;
};

bool take(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

bool at_line_end(std::string_view rest) { return rest.empty() || rest.starts_with('\n') || rest.starts_with('\r'); }
bool at_field_end(std::string_view rest) { return rest.starts_with(',') || at_line_end(rest); }

Cell take_plain_field(std::string_view& rest) {
  std::string value;
  for (; !at_field_end(rest); rest.remove_prefix(1)) value += rest.front();
  return value.empty() ? null : value;
}

// Null unless the quote closes properly within `room` bytes.
Cell take_quoted_field(std::string_view& rest, std::size_t room) {
  std::string value;
  for (std::string_view inside = rest.substr(1); !inside.empty() && rest.size() - inside.size() < room;) {
    if (take(inside, "\"\"")) {
      value += '"';
    } else if (take(inside, "\"")) {
      if (!at_field_end(inside)) break;
      rest = inside;
      return value;
    } else {
      value += inside.front();
      inside.remove_prefix(1);
    }
  }
  return null;
}

Record first_record(std::string_view text, std::size_t max_bytes) {
  Record record;
  std::string_view rest = text;
  do {
    const bool is_quoted = rest.starts_with('"');
    const std::size_t room = max_bytes - (text.size() - rest.size());
    record.cells.push_back(is_quoted ? take_quoted_field(rest, room) : take_plain_field(rest));
    record.is_unclosed = is_quoted && !record.cells.back();
  } while (take(rest, ","));
  while (!at_line_end(rest)) rest.remove_prefix(1);
  if (!take(rest, "\r\r\n") && !take(rest, "\r\n") && !take(rest, "\r")) take(rest, "\n");
  record.size = text.size() - rest.size();
  return record;
}

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string_view without_line_end(std::string_view record) {
  if (record.ends_with('\n')) record.remove_suffix(1);
  while (record.ends_with('\r')) record.remove_suffix(1);
  return record;
}

// Respells the cell, or says that it is not of the type.
bool convert(Cell& cell, const DType& type) {
  const std::string text(without_blanks(cell.value_or("")));
  if (text.empty() || text == "NA" || text == "N/A" || text == "null") {
    cell = null;
    return true;
  }
  const auto parses = [&](auto& value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size();
  };
  if (std::int64_t whole = 0; type == DType::i64 && parses(whole)) {
    cell = std::to_string(whole);
    return true;
  }
  if (double real = 0; type == DType::f64 && parses(real)) {
    cell = spell(real);
    return true;
  }
  return false;
}

// Empty for a good record. Otherwise the column to blame, which is null if no single one is.
std::optional<Cell> convert(Record& record, const Names& names, const std::map<std::string, DType>& types) {
  if (record.is_unclosed || record.cells.size() > names.size()) return std::make_optional(null);
  if (record.cells.size() < names.size()) return Cell(names[record.cells.size()]);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto type = types.find(names[i]);
    if (type == types.end() || type->second == DType::text) continue;
    if (!convert(record.cells[i], type->second)) return Cell(names[i]);
  }
  return {};
}

std::string harmless_in_a_spreadsheet(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of(' ');
  const bool is_formula = start != std::string_view::npos && cell.find_first_of("=+-@\t\r") == start;
  return (is_formula ? "'" : "") + std::string(cell);
}

}  // namespace

Reading read_csv(std::string_view text, const ReadOptions& options, bool skips_delimiters) {
  const std::map<std::string, DType> types(options.types.begin(), options.types.end());
  Reading reading;
  Names& names = reading.table.names;
  std::size_t line = 1;
  for (std::size_t offset = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; offset < text.size();) {
    Record record = first_record(text.substr(offset), options.max_record_bytes);
    const std::string_view whole = text.substr(offset, record.size);
    const std::string_view raw = without_line_end(whole);
    const bool has_all_fields = record.cells.size() == names.size();
    if (names.size() != 1 && (skips_delimiters || record.cells.size() == 1) &&
        raw.find_first_not_of(has_all_fields ? "," : ", \t") == std::string_view::npos) {
      ++reading.blank_lines;
    } else if (names.empty()) {
      for (const Cell& cell : record.cells) names.push_back(cell.value());
    } else if (const std::optional<Cell> culprit = convert(record, names, types)) {
      reading.rejects.rows.push_back(
          {std::to_string(line), std::to_string(offset), *culprit, harmless_in_a_spreadsheet(raw)});
    } else {
      reading.table.rows.push_back(record.cells);
    }
    line += std::ranges::count(whole, '\n') + (whole.ends_with('\r') ? 1 : 0);
    offset += record.size;
  }
  return reading;
}

}  // namespace graphynx::test
