#pragma once

#include "runtime/pipeline_worker.hpp"
#include "runtime/row_demand.hpp"

namespace graphynx {

// Takes a phase's input through its stages until the demand is met. The results, the counts, the rejects and the error
// are those of an input that ends with the last record that was needed.
void run_limited_pass(RunState& run, const Phase& phase, Scan& feed, const RunningStages& stages, RowDemand demand);

}  // namespace graphynx
