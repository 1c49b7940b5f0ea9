#pragma once

#include "backends/gpu/arrays/array_queue.hpp"
#include "backends/gpu/gpu.hpp"

namespace graphynx::gpu {

// A stream on CUDA, HIP or OpenCL. `gpu` must outlive it and its buffers. Tests pass lower limits.
std::shared_ptr<detail::DeviceQueue> make_array_queue(Gpu& gpu, std::string device, u64 most_bytes = ~u64{0},
                                                      u64 window = largest_window);

}  // namespace graphynx::gpu
