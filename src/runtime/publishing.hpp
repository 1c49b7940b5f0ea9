#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// Puts all the files of a run in their places, and returns the rejects files. Whatever can fail is tried before the
// first is replaced.
std::vector<OutputReport> publish_outputs(RunState& run);

}  // namespace graphynx
