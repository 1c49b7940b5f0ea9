#include "support/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace graphynx::test {
namespace {

std::string field_of(const Cell& cell) {
  if (!cell) return "";
  if (!cell->empty() && cell->find_first_of(",\"\r\n") == std::string::npos) return *cell;
  std::string field = "\"";
  for (const char c : *cell) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

std::string line_of(const Row& row) {
  std::string line;
  for (const Cell& cell : row) line += field_of(cell) + ',';
  line.back() = '\n';
  // Delimiters alone would be no row, so they get another line end.
  if (row.size() > 1 && line.size() == row.size()) line.insert(line.size() - 1, "\r");
  return line;
}

std::string with_point(const std::string& digits) {
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

bool is_number(const Cell& cell) {
  return cell && !cell->empty() && cell->find_first_not_of("+-.0123456789e") == std::string::npos;
}

}  // namespace

std::size_t Sheet::position(const std::string& name) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("the sheet has no column " + name);
  return found - names.begin();
}

Sheet Sheet::select(const Names& wanted) const {
  Sheet selected{wanted, std::vector<Row>(rows.size())};
  for (const std::string& name : wanted) {
    const std::size_t column = position(name);
    for (std::size_t i = 0; i < rows.size(); ++i) selected.rows[i].push_back(rows[i].at(column));
  }
  return selected;
}

std::string Sheet::csv() const {
  std::string text = line_of({names.begin(), names.end()});
  for (const Row& row : rows) text += line_of(row);
  return text;
}

std::string spell(double value) { return std::isnan(value) ? "nan" : with_point(fmt::format("{}", value)); }
std::string spell(float value) { return std::isnan(value) ? "nan" : with_point(fmt::format("{}", value)); }
std::string spell(int value) { return std::to_string(value); }
double number(const Cell& cell) { return std::strtod(cell.value().c_str(), nullptr); }

std::string repeat(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

testing::AssertionResult same(std::string_view actual, std::string_view expected) {
  if (actual == expected) return testing::AssertionSuccess();
  const std::string_view common(actual.begin(), std::ranges::mismatch(actual, expected).in1);
  const std::size_t start = common.rfind('\n') + 1;
  const auto excerpt = [&](std::string_view text) { return testing::PrintToString(text.substr(start, 300)); };
  return testing::AssertionFailure() << "from line " << std::ranges::count(common, '\n') + 1
                                     << "\n  actual:   " << excerpt(actual) << "\n  expected: " << excerpt(expected);
}

testing::AssertionResult same(std::string_view actual, const Sheet& expected) { return same(actual, expected.csv()); }
testing::AssertionResult same(const Sheet& actual, const Sheet& expected) { return same(actual.csv(), expected); }

testing::AssertionResult near(const Sheet& actual, const Sheet& expected, double tolerance) {
  if (actual.names != expected.names || actual.rows.size() != expected.rows.size()) return same(actual, expected);
  const auto agree = [&](const Cell& a, const Cell& b) {
    return a == b || (is_number(a) && is_number(b) && std::abs(number(a) - number(b)) <= tolerance);
  };
  for (std::size_t i = 0; i < actual.rows.size(); ++i) {
    if (std::ranges::equal(actual.rows[i], expected.rows[i], agree)) continue;
    return testing::AssertionFailure() << "in row " << i + 1 << "\n  actual:   " << line_of(actual.rows[i])
                                       << "  expected: " << line_of(expected.rows[i]);
  }
  return testing::AssertionSuccess();
}

}  // namespace graphynx::test
