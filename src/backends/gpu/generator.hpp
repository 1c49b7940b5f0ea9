#pragma once

#include "backends/gpu/stage_data.hpp"

namespace graphynx::gpu {

// Where rows leave a generated kernel, into a slab of their own.
struct Exit {
  // emit, aggregate or expand
  Code code;
  // The stage's output or, for expand, the part that takes the repeats.
  std::size_t target;
  // The slab's first column, among those of all the part's exits.
  std::size_t first_column;
  // Of each value, as GX_SLAB_TEXT describes.
  std::vector<u64> sizes;
  u64 description = 0;
  // Its rows, and then its bytes of text.
  std::size_t counter = 0;
};

// One kernel, `part0`, `part1`, ... A thread takes one row from the input to its exits, in registers. A join that
// repeats rows needs a prefix sum, and so ends a part.
struct StageKernel {
  std::vector<Exit> exits;
  std::size_t slab_columns = 0;
  std::size_t counters = GX_FIXED_COUNTERS;
  // The counter that has each step's rows.
  std::vector<std::pair<NodeId, std::size_t>> step_counters;
  std::size_t most_faults_per_row = 0;
};

struct Generated {
  // Without the dialect's prelude. It depends on the program's shape alone, and so caches well.
  std::string source;
  std::vector<StageKernel> parts;
};

// The input slab has a count, then for each column its validity and its elements.
Generated generate(const Program& program, StageData& data);

}  // namespace graphynx::gpu
