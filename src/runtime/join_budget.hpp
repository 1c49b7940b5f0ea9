#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// Holds room for the tables of a phase's joins, now that their right sides are known. Returns the first join that has
// no room, if there is one, and then holds nothing.
std::optional<NodeId> reserve_join_tables(RunState& run, const Phase& phase, Reservation& room);

// Runs the phase in two passes, with that join as a sink between them.
void run_with_partitioned_join(RunState& run, const Phase& phase, std::size_t index, NodeId join);

}  // namespace graphynx
