#pragma once

#include "graph/nodes.hpp"

namespace graphynx::serving {

// Throws PipelineError, naming the step, if a row's result would depend on which rows share its request. A flow may
// still end in a summary of the request: groups, or an order and its first rows. `graph` is the script's, once pruned.
void require_independent_rows(const Script& script, std::size_t request, const TypedGraph& graph);

}  // namespace graphynx::serving
