#pragma once

#include <string>
#include <vector>

#include "backends/opencl/handles.hpp"

namespace graphynx::opencl {

struct Device {
  cl_platform_id platform;
  cl_device_id id;
  std::string name;
  std::string platform_name;
  std::string driver_version;
  cl_ulong memory_bytes;
  bool is_gpu;
  // What our kernels need and it does not have. Empty if it is usable.
  std::vector<std::string> lacks;
};

std::vector<Device> devices_of(cl_platform_id platform);

}  // namespace graphynx::opencl
