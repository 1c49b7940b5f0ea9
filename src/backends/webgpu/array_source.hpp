#pragma once

#include <graphynx/gpu/framework.hpp>
#include <graphynx/kernel/queue.hpp>

namespace graphynx::webgpu {

// A traced call as WGSL. Throws DeviceError for what the adapter cannot do.
std::string array_source(const graphynx::detail::Call& call, const Features& features);

}  // namespace graphynx::webgpu
