#pragma once

#include "graph/nodes.hpp"

namespace graphynx {

struct Estimate {
  double host_seconds = 0;
  // With its start.
  double gpu_seconds = 0;
};

// How long a pruned graph would take, from the size of its input and the work on each row. It goes by typical
// hardware and not by a trial, so that one job gets one device, and the same bits, every time.
Estimate estimate_time(const TypedGraph& graph, unsigned threads);

}  // namespace graphynx
