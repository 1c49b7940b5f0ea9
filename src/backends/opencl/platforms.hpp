#pragma once

#include <string>
#include <vector>

#include "backends/opencl/handles.hpp"

namespace graphynx::opencl {

struct Platforms {
  std::vector<cl_platform_id> loaded;
  // Why each driver that is installed but broken did not load.
  std::vector<std::string> failures;
};

// Loads the installed drivers as cl_khr_icd lays down. No libOpenCL would see them all: conda's misses the
// system's drivers, the system's misses conda's, and both miss NVIDIA's in a container.
// OCL_ICD_FILENAMES adds libraries; OCL_ICD_VENDORS, a folder or one .icd file, replaces the search.
Platforms load_platforms();

}  // namespace graphynx::opencl
