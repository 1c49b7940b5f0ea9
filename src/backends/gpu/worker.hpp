#pragma once

#include "backends/gpu/compiled_stage.hpp"
#include "backends/gpu/group_merger.hpp"

namespace graphynx::gpu {

// Each worker drives a queue of its own, so one thread's copies overlap the kernels of others.
std::unique_ptr<Worker> make_worker(const CompiledStage& stage, Gpu::Lease channel, GroupMerger& groups);

}  // namespace graphynx::gpu
