#pragma once

#include "models/ops/node.hpp"

namespace graphynx {

// Of a graph with fixed shapes, whose inputs all start with the same count of rows, more than one. Empty if each row of
// each output comes from that row of the inputs alone. Otherwise it names what may mix them.
std::optional<std::string> what_mixes_rows(const TensorGraph& graph);

}  // namespace graphynx
