#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// But for the rejects files and the tables, which come as they are published.
Report report_of(const RunState& run);
// The notes that are known before any row is read.
std::vector<std::string> early_notes(const TypedGraph& graph);

}  // namespace graphynx
