#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// For a phase that starts with a read. An inner or a semi join drops each row whose key lies outside the range of its
// right side, so these conditions let the scan pass over files and row groups. Empty if it has none to pass over.
std::vector<ExprPtr> conditions_from_joins(const RunState& run, const Phase& phase);

}  // namespace graphynx
