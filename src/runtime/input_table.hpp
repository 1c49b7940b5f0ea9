#pragma once

#include <graphynx/run.hpp>

#include "graph/nodes.hpp"

namespace graphynx {

// The caller's table for an input step. Throws PipelineError unless it is whole and fits the schema.
const Table& checked_table(const Input& input, const Tables& tables);

}  // namespace graphynx
