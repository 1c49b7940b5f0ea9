#pragma once

#include <graphynx/backend.hpp>

#include "backends/gpu/driver.hpp"

namespace graphynx::gpu {

// The GPU operators over one API.
std::shared_ptr<Backend> make_backend(const Api& api);

}  // namespace graphynx::gpu
