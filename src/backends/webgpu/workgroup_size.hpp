#pragma once

#include "graph/steps.hpp"

namespace graphynx::webgpu {

// Of a kernel that has compiled. With the wrong one, rows would go uncomputed in silence, so it is read from the code.
// Throws PipelineError if it is neither there nor given, or if the two differ.
u32 workgroup_size_of(const KernelStep& step);

}  // namespace graphynx::webgpu
