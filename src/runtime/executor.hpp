#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// Runs a plan once. Throws csv::TypeGuessFailed, having written nothing, if a guessed type turns out wrong. `before` is
// called when the run is ready for rows.
Report execute(const PhysicalPlan& plan, const RunOptions& options, const Tables& inputs, RunLinks links = {},
               const std::function<void(RunState&)>& before = {});

// For runs that take only some of the phases: makes the places that rows go to, and gives them the fixed work's.
void prepare(RunState& run);
// The last defence against a driver or a back end that loses rows: it runs before any output is replaced.
void check_counts(const RunState& run);

}  // namespace graphynx
