#pragma once

#include <graphynx/kernel/queue.hpp>

#include "backends/gpu/gpu.hpp"

namespace graphynx::gpu {

// The kernel that was compiled ahead of time for a call, from the first image that the device takes.
const Kernel& load_emitted(Gpu& gpu, std::string_view api, const detail::Call& call);

}  // namespace graphynx::gpu
