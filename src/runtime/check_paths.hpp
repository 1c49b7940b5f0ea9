#pragma once

#include <graphynx/run.hpp>

#include "graph/nodes.hpp"

namespace graphynx {

// Throws PipelineError if two outputs are one file, an output is also an input, or either is reserved.
void check_paths(const TypedGraph& graph, const RunOptions& options);

}  // namespace graphynx
