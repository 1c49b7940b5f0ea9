#pragma once

#include "backends/cpu/primitive_kernels.hpp"

namespace graphynx::cpu {

// Vector code, within 4 ulp, for a primitive that would otherwise call libm in each row. Null if there is none.
PrimitiveKernel math_kernel(const Primitive& primitive);

}  // namespace graphynx::cpu
