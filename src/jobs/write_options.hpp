#pragma once

#include "graph/steps.hpp"

namespace graphynx {

// Fills in what a write to a file leaves open, and throws PipelineError for what cannot be written.
void complete_options(WriteStep& write);

}  // namespace graphynx
