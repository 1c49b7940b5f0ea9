#pragma once

#include <graphynx/run.hpp>

#include "graph/nodes.hpp"

namespace graphynx {

// Throws PipelineError if two outputs are one file, or an output is also an input.
void check_paths(const TypedGraph& graph, const RunOptions& options);

}  // namespace graphynx
