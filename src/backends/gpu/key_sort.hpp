#pragma once

#include "backends/gpu/gpu.hpp"

namespace graphynx::gpu {

// As Device::sort.
void sort_keys(Gpu& gpu, std::span<u64> keys, Results& results);

}  // namespace graphynx::gpu
