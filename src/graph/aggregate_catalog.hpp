#pragma once

#include "graph/aggregates.hpp"

namespace graphynx {

struct AggregateFunction {
  std::string_view name;
  Reduction reduction;
  Typing typing;
  Manual manual = {};
  bool skips_nulls = true;
};

std::span<const AggregateFunction> aggregate_functions();
const AggregateFunction* find_aggregate(std::string_view name);

}  // namespace graphynx
