#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// But for the rejects files and the tables, which come as they are published.
Report report_of(const RunState& run);

}  // namespace graphynx
