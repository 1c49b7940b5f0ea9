#pragma once

#include <string>

#include "backends/gpu/driver.hpp"

namespace graphynx::cuda {

const gpu::Api& api();

// The rest needs no GPU.

const gpu::Dialect& dialect();
bool have_compiler();
// A cubin for compute capability `sm`, such as 90. `source` starts with the prelude. Nothing is cached.
std::string compile_for(const std::string& source, int sm);

}  // namespace graphynx::cuda
