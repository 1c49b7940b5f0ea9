#pragma once

#include "graph/steps.hpp"

namespace graphynx::webgpu {

// Of a kernel that has compiled. With the wrong one, rows would go uncomputed in silence, so it is read from the code.
// Throws PipelineError if it is neither there nor given, or if the two differ.
Extent workgroup_size_of(const KernelStep::Version& version, const std::string& entry,
                         const std::optional<Extent>& given);

}  // namespace graphynx::webgpu
