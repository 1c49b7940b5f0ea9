#pragma once

#include <graphynx/export.hpp>
#include <string>
#include <vector>

namespace graphynx {

struct DeviceInfo {
  /// What `--device` takes: "cpu", "cuda:0". A back end with no device to offer has its bare name.
  std::string name;
  bool usable = false;
  /// False for the CPU, also where OpenCL drives it, and for a back end that finds no GPU.
  bool is_gpu = false;
  /// The hardware if usable; otherwise why not, and what to install.
  std::string description;
};

/// Every device of every back end. This loads the drivers.
GRAPHYNX_API std::vector<DeviceInfo> devices();

GRAPHYNX_API std::string version();

}  // namespace graphynx
