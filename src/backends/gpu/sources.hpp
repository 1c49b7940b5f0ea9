#pragma once

#include <string>

// Device source text, without a dialect's prelude.
namespace graphynx::gpu {

// What a generated kernel may call.
const std::string& row_functions();
// The kernels that are the same for every pipeline.
const std::string& library_source();

}  // namespace graphynx::gpu
