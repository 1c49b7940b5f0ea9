#pragma once

#include "backends/gpu/driver.hpp"

namespace graphynx::cuda {

const gpu::Api& api();

}  // namespace graphynx::cuda
