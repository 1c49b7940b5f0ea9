#pragma once

#include "plan/stage.hpp"

namespace graphynx {

// Machine code has an instruction for each element of a column. So a wide tensor that a stage only passes on, such as
// an image, stays on the host, and the stage carries the numbers of its rows.
std::unique_ptr<RunningStage> start_without_wide_columns(const Stage& stage, Device& device, const StageSetup& setup);

}  // namespace graphynx
