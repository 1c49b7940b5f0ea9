#pragma once

#include "formats/scan.hpp"
#include "runtime/row_demand.hpp"

namespace graphynx {

// What hands a phase's input to its threads: the scan of a read, or one over rows that the run or its caller holds.
// `demand` is null unless the phase may stop early.
std::unique_ptr<Scan> make_feed(RunState& run, const Phase& phase, std::size_t index, const RowDemand* demand);

}  // namespace graphynx
