#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphynx::test {

using Cell = std::optional<std::string>;
using Row = std::vector<Cell>;
using Names = std::vector<std::string>;

inline const Cell null;

// A table whose values are spelt as CSV output spells them, so equal values are equal strings.
struct Sheet {
  Names names;
  std::vector<Row> rows = {};

  std::size_t position(const std::string& name) const;
  Sheet select(const Names& wanted) const;
  std::string csv() const;
};

// The shortest spelling that reads back the same.
std::string spell(double value);
std::string spell(float value);
std::string spell(int value);
double number(const Cell& cell);

std::string repeat(std::string_view text, std::size_t times);

// A failure shows the first line that differs, and not megabytes of text.
testing::AssertionResult same(std::string_view actual, std::string_view expected);
testing::AssertionResult same(std::string_view actual, const Sheet& expected);
testing::AssertionResult same(const Sheet& actual, const Sheet& expected);
// Cells that are spelt differently must be numbers within `tolerance` of each other.
testing::AssertionResult near(const Sheet& actual, const Sheet& expected, double tolerance);

}  // namespace graphynx::test
