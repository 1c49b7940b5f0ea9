#pragma once

#include <graphynx/graph.hpp>
#include <string_view>

#include "support/sheet.hpp"

// What reading CSV means, one byte at a time. It shares no code with the engine.
namespace graphynx::test {

struct Reading {
  Sheet table;
  Sheet rejects{{"line", "offset", "column", "raw"}};
  std::size_t blank_lines = 0;
};

// Columns are text unless declared as i64 or f64. Of the other options it heeds `max_record_bytes` alone. In an output,
// a line of delimiters is a row of nulls.
Reading read_csv(std::string_view text, const ReadOptions& options = {}, bool skips_delimiters = false);

}  // namespace graphynx::test
