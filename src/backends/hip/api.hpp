#pragma once

#include "backends/gpu/driver.hpp"

namespace graphynx::hip {

const gpu::Api& api();

}  // namespace graphynx::hip
