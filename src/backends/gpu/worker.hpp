#pragma once

#include "backends/gpu/compiled_stage.hpp"
#include "device/shared_groups.hpp"

namespace graphynx::gpu {

// Each worker drives a queue of its own, so one thread's copies overlap the kernels of others.
std::unique_ptr<Worker> make_worker(const CompiledStage& stage, Gpu::Lease channel, StageGroups& groups);

}  // namespace graphynx::gpu
