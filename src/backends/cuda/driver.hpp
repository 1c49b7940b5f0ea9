#pragma once

#include <functional>

#include "backends/cuda/entry_points.hpp"
#include "backends/gpu/driver.hpp"

namespace graphynx::cuda {

// Source text to a binary that the device can load.
using Compile = std::function<std::string(const std::string& source)>;

// Nothing here is NVIDIA's alone: it serves any API that has these entry points. `dialect` must outlive it.
std::unique_ptr<gpu::Driver> make_driver(const EntryPoints& api, DeviceHandle device, const gpu::Dialect& dialect,
                                         Compile compile);

}  // namespace graphynx::cuda
