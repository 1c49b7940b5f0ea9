#pragma once

#include "plan/stage.hpp"

// What the stage of a user's kernel does on any device: it picks the inputs, passes nulls on, and adds the outputs.
namespace graphynx {

using KernelRun = std::function<void(const KernelBatch& batch, Results& results)>;

// Each worker calls `make_run` once. A device's errors become the step's.
std::unique_ptr<RunningStage> make_kernel_stage(const Stage& stage, std::function<KernelRun()> make_run);

// Null unless it is such a stage.
const UserKernel* kernel_of(const Stage& stage);

// Runs `load`, and makes a DeviceError a fault of the pipeline.
void loading_kernel(const Stage& stage, const std::function<void()>& load);

// The groups that cover some rows.
Extent groups_for(std::size_t rows, const Extent& threads_per_row, const Extent& group);

}  // namespace graphynx
