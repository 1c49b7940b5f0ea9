#pragma once

#include "graph/nodes.hpp"

namespace graphynx {

// The integer columns that could be floats with no change to any result, each with the float type that it needs.
// Fixed as that type, they take fractions that the training data happened to lack.
std::map<ColumnId, DType> integers_used_as_floats(const TypedGraph& graph);

}  // namespace graphynx
