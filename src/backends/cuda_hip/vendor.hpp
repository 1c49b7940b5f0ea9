#pragma once

#include "backends/cuda_hip/compiler.hpp"
#include "backends/cuda_hip/entry_points.hpp"
#include "backends/gpu/driver.hpp"

namespace graphynx::cuda_hip {

// All that CUDA and HIP do not share. Both functions throw DeviceError for what is absent.
struct Vendor {
  std::string_view name;
  // Loaded and initialised.
  const EntryPoints& (*entry_points)();
  Target (*target_of)(DeviceHandle device);
};

std::vector<DeviceInfo> list_devices(const Vendor& vendor);
// `vendor` must outlive it.
std::unique_ptr<gpu::Driver> open_device(const Vendor& vendor, unsigned index);
const gpu::Dialect& dialect();

}  // namespace graphynx::cuda_hip
