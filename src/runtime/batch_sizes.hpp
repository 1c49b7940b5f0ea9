#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

// How much of a phase's input a thread takes at a time.
std::size_t batch_bytes_for(const RunState& run, const Phase& phase);

// The most that one call of a stage should take or give. A chunk is cut to that, since a step may make rows far wider.
std::size_t most_chunk_bytes(const RunState& run);
// What a row takes, text aside, in all that a stage gives.
std::size_t output_row_bytes(const Stage& stage);
// The most that one batch's outputs may hold while they wait for their turn.
std::size_t most_waiting_bytes_of_batch(const RunState& run);

}  // namespace graphynx
