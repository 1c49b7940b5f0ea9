#pragma once

#include "expr/catalog.hpp"

namespace graphynx {

enum class Reduction : u8 { count, sum, average, minimum, maximum };

struct AggregateFunction {
  std::string_view name;
  Reduction reduction;
  Typing typing;
};

const AggregateFunction* find_aggregate(std::string_view name);

}  // namespace graphynx
