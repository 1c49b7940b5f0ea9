#pragma once

#include "backends/cuda_hip/entry_points.hpp"
#include "backends/gpu/driver.hpp"

namespace graphynx::hip {

const gpu::Api& api();
// Loads and starts the runtime, whether or not there is a GPU. Throws DeviceError.
const cuda_hip::EntryPoints& entry_points();

}  // namespace graphynx::hip
