#pragma once

#include <graphynx/devices.hpp>
#include <graphynx/error.hpp>
#include <string>

namespace graphynx::gpu {

// There is no driver, or it has no device. That is normal, where a driver that fails is worth a warning.
class Absent : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

// The entry of a device list that says, on one line, why `name` cannot be opened.
inline DeviceInfo unusable(std::string name, bool is_gpu, const Error& why) {
  return {.name = std::move(name), .usable = false, .is_gpu = is_gpu, .description = why.message() + "; " + why.hint()};
}

}  // namespace graphynx::gpu
