#pragma once

#include "graph/step_binder.hpp"

namespace graphynx {

// Makes the binder's flow the rows of these flows, one after another.
void add_concat(StepBinder& binder, std::vector<BoundFlow> inputs, ColumnPolicy policy, NodeRole role);

}  // namespace graphynx
