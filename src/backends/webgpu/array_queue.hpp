#pragma once

#include <graphynx/kernel/queue.hpp>

#include "backends/webgpu/device.hpp"

namespace graphynx::webgpu {

// A stream of <graphynx/kernel.hpp>. All those of a device share its one queue. `device` must outlive it.
std::shared_ptr<graphynx::detail::DeviceQueue> make_array_queue(GraphDevice& device, std::string name);

}  // namespace graphynx::webgpu
