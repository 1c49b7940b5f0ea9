#pragma once

#include "plan/stage.hpp"

namespace graphynx {

// Any stage. That of a model which is not fused is the same on every device, so it does not go to `Device::start`.
std::unique_ptr<RunningStage> start_stage(const Stage& stage, Device& device, const StageSetup& setup);

}  // namespace graphynx
