#pragma once

#include "plan/plan.hpp"

namespace graphynx {

// Runs a plan once. Throws csv::Misfit, having written nothing, if a guessed type turns out wrong.
Report execute(const PhysicalPlan& plan, const RunOptions& options, const Tables& inputs);

}  // namespace graphynx
