#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// Streams one phase's input through its stages, on all threads.
void run_phase(RunState& run, std::size_t index);
// The same for what a run has cut out of that phase.
void run_phase(RunState& run, const Phase& phase, std::size_t index);
// Starts one stage of a phase, and uses up the right sides of its joins.
std::unique_ptr<RunningStage> start_in(RunState& run, const Phase& phase, std::size_t index,
                                       const std::vector<bool>& never_null_entries = {});

}  // namespace graphynx
