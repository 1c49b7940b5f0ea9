#pragma once

#include "graph/nodes.hpp"

namespace graphynx {

// Fills in what a write to a file leaves open, and throws PipelineError for what cannot be written.
void complete_options(WriteStep& write);
// Throws PipelineError for a column that the format of its file cannot hold.
void check_written_columns(const TypedGraph& graph);

}  // namespace graphynx
