#pragma once

#include "backends/cuda_hip/vendor.hpp"

namespace graphynx::cuda_hip {

std::unique_ptr<gpu::Driver> make_driver(const Vendor& vendor, DeviceHandle device);

}  // namespace graphynx::cuda_hip
