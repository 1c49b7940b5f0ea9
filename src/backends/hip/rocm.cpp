#include "backends/hip/rocm.hpp"

#include <graphynx/error.hpp>

#include "base/library_search.hpp"

namespace graphynx::hip {

SharedLibrary open_library(const std::string& name) {
  // The empty folder is the loader's own search.
  std::vector<std::string> folders{"", "/opt/rocm/lib/"};
  if (const auto conda = environment_variable("CONDA_PREFIX")) folders.push_back(*conda + "/lib/");
  if (const auto chosen = environment_variable("ROCM_PATH")) folders = {*chosen + "/lib/"};
  std::string reason;
  for (const std::string& folder : folders) {
    for (const char* major : {"7", "6"}) {
      const std::string file = folder + "lib" + name + ".so." + major;
      std::error_code ignored;
      const bool says_most = reason.empty() || std::filesystem::exists(file, ignored);
      if (auto library = SharedLibrary::open(file, says_most ? &reason : nullptr)) return std::move(*library);
    }
  }
  throw DeviceError("no ROCm (" + reason + ")",
                    "if this machine has an AMD GPU, install ROCm 6 or 7, or set ROCM_PATH");
}

cuda_hip::Target target_for(const std::string& architecture) {
  static const cuda_hip::Compiler hiprtc(open_library("hiprtc"), "hiprtc", "hiprtc", "Code");
  return {&hiprtc,
          architecture,
          {"--offload-arch=" + architecture, "-std=c++17", "-O3", "-ffp-contract=off",
           "-fno-gpu-flush-denormals-to-zero", "-fhip-fp32-correctly-rounded-divide-sqrt", "-w"}};
}

}  // namespace graphynx::hip
