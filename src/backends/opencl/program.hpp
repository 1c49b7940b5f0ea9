#pragma once

#include "backends/opencl/device.hpp"

namespace graphynx::opencl {

// Takes the binary from the kernel cache if it can. Throws DeviceError with the compiler's log.
Owned<cl_program> build_program(cl_context context, const Device& device, const std::string& source);

}  // namespace graphynx::opencl
