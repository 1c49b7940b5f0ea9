#include "backends/cuda/nvrtc_search.hpp"

#include "base/library_search.hpp"

namespace graphynx::cuda {

std::vector<std::string> toolkit_candidates(const std::string& file_name, const char* variable,
                                            const std::string& wheel, int major) {
  std::vector<std::filesystem::path> toolkits;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto value = environment_variable(name)) toolkits.emplace_back(*value);
  }
  toolkits.insert(toolkits.end(), {"/usr/local/cuda", "/usr/local/cuda-" + std::to_string(major), "/opt/cuda"});
  // NVIDIA's wheels changed their layout with CUDA 13.
  return library_candidates(file_name, variable,
                            {"nvidia/cu" + std::to_string(major) + "/lib", "nvidia/" + wheel + "/lib"},
                            std::move(toolkits));
}

std::vector<std::string> nvrtc_candidates(int major) {
  return toolkit_candidates("libnvrtc.so." + std::to_string(major), "GRAPHYNX_NVRTC", "cuda_nvrtc", major);
}

}  // namespace graphynx::cuda
