#pragma once

#include "backends/gpu/driver.hpp"
#include "backends/opencl/device.hpp"

namespace graphynx::opencl {

std::unique_ptr<gpu::Driver> make_driver(const Device& device);

}  // namespace graphynx::opencl
