#pragma once

#include "expr/lowering.hpp"
#include "graph/nodes.hpp"
#include "operators/aggregate/group_layout.hpp"

namespace graphynx {

// Appends the `aggregate` instruction for one output, and returns how it keeps its groups. If the groups travel between
// processes, the layout depends only on the aggregate, and not on what this process knows of its values.
GroupLayout lower_aggregate(const Aggregate& aggregate, std::size_t output, Lowering& lowering, bool travels);

}  // namespace graphynx
