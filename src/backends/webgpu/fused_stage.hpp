#pragma once

#include "backends/webgpu/device.hpp"

namespace graphynx::webgpu {

std::unique_ptr<RunningStage> start_fused_stage(GraphDevice& device, const Stage& stage, const StageSetup& setup);

}  // namespace graphynx::webgpu
