#pragma once

#include "expr/lowering.hpp"
#include "operators/aggregate/groups.hpp"

namespace graphynx {

// Appends the `aggregate` instruction for one output, and returns how it keeps its groups.
// Measures share equal accumulators, unless the groups must travel.
GroupLayout lower_aggregate(const Aggregate& aggregate, std::size_t output, Lowering& lowering, bool travels);

}  // namespace graphynx
