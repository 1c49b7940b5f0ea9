#pragma once

#include <graphynx/gpu/framework.hpp>
#include <graphynx/kernel/queue.hpp>

namespace graphynx::webgpu {

// Groups are launched in two dimensions, since one would hold too few.
inline constexpr std::uint32_t groups_in_a_row = 1024;

// A traced call as WGSL. Throws DeviceError for what the adapter cannot do.
std::string array_source(const graphynx::detail::Call& call, const Features& features);

}  // namespace graphynx::webgpu
