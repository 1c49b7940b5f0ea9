#pragma once

#include <graphynx/graph.hpp>

#include "support/sheet.hpp"

// What the table operators mean, written to be obviously right.
namespace graphynx::test::reference {

Sheet join(const Sheet& left, const Sheet& right, const JoinOptions& options);

// Takes the values of a group that are not null.
using Reducer = Cell (*)(const std::vector<std::string>& values);

Cell count(const std::vector<std::string>& values);
Cell integer_sum(const std::vector<std::string>& values);
Cell float_sum(const std::vector<std::string>& values);
Cell average(const std::vector<std::string>& values);
Cell smallest_number(const std::vector<std::string>& values);
Cell largest_number(const std::vector<std::string>& values);
Cell smallest_text(const std::vector<std::string>& values);
Cell largest_text(const std::vector<std::string>& values);

struct Measure {
  std::string name;
  Reducer reducer;
  std::string column;
};

Sheet aggregate(const Sheet& input, const Names& by, const std::vector<Measure>& measures);

struct SortKey {
  std::string column;
  bool is_number = false;
  bool descending = false;
  bool nulls_first = false;
};

Sheet sort(Sheet input, const std::vector<SortKey>& keys);

}  // namespace graphynx::test::reference
