#pragma once

#include <graphynx/gpu/framework.hpp>

#include "backends/webgpu/direct/entry_points.hpp"

namespace graphynx::webgpu::detail {

// These live as long as the process.
WGPUInstance instance();
// Both throw DeviceError if there is no such adapter.
WGPUAdapter adapter_at(unsigned index);
WGPUAdapter adapter_for(Power preference);

AdapterInfo info_of(WGPUAdapter adapter);

}  // namespace graphynx::webgpu::detail
