#pragma once

#include "backends/gpu/gpu.hpp"
#include "plan/stage.hpp"

namespace graphynx::gpu {

// A `kernel` step in CUDA, HIP or OpenCL. Throws PipelineError if its code does not load or has other parameters.
std::unique_ptr<RunningStage> start_kernel_stage(Gpu& gpu, const Stage& stage, const KernelStep::Version& version,
                                                 bool is_traced);

}  // namespace graphynx::gpu
