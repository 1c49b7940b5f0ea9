#pragma once

#include "backends/gpu/driver.hpp"

namespace graphynx::opencl {

// Usable devices are numbered before the others, and among them GPUs come first.
const gpu::Api& api();

const gpu::Dialect& dialect();

}  // namespace graphynx::opencl
