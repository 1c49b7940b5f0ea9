#pragma once

#include "backends/cuda_hip/compiler.hpp"
#include "base/shared_library.hpp"

// AMD's libraries, from ROCm 6 on.
namespace graphynx::hip {

// Such as "amdhip64". Throws DeviceError.
SharedLibrary open_library(const std::string& name);
// hiprtc, to make HSACO for an architecture such as "gfx90a:xnack-". Throws DeviceError.
cuda_hip::Target target_for(const std::string& architecture);

}  // namespace graphynx::hip
