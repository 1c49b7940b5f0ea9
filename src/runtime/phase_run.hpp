#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// Streams one phase's input through its stages, on all threads.
void run_phase(RunState& run, std::size_t index);

}  // namespace graphynx
