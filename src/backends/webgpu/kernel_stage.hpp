#pragma once

#include "backends/webgpu/device.hpp"

namespace graphynx::webgpu {

// For a stage that is one user's kernel.
std::unique_ptr<RunningStage> start_kernel_stage(GraphDevice& device, const Stage& stage);

}  // namespace graphynx::webgpu
