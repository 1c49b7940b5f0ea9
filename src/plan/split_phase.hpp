#pragma once

#include "plan/plan.hpp"

namespace graphynx {

struct SplitPhase {
  // It ends in the join as a sink.
  Phase before;
  // It is fed by that sink.
  Phase after;
};

// Takes a join out of its stage, once the run has found its right side too large for one table.
SplitPhase split_at_join(const PhysicalPlan& plan, const Phase& phase, NodeId join);

}  // namespace graphynx
