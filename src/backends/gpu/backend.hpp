#pragma once

#include <graphynx/backend.hpp>

#include "backends/gpu/driver.hpp"

namespace graphynx::gpu {

// The GPU operators over one API.
std::shared_ptr<Backend> make_backend(const Api& api);

class Gpu;
// Null for a device of another kind of back end.
Gpu* gpu_of(Device& device);

}  // namespace graphynx::gpu
