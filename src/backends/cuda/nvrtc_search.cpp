#include "backends/cuda/nvrtc_search.hpp"

#include "backends/gpu/search_paths.hpp"
#include "core/shared_library.hpp"

namespace graphynx::cuda {
namespace {

namespace fs = std::filesystem;

// Toolkits, conda environments and the prefixes of Python installs.
std::vector<fs::path> prefixes(int major) {
  std::vector<fs::path> found;
  const auto add_variables = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (const auto value = gpu::environment_variable(name)) found.emplace_back(*value);
    }
  };
  add_variables({"CUDA_HOME", "CUDA_PATH"});
  found.insert(found.end(), {"/usr/local/cuda", "/usr/local/cuda-" + std::to_string(major), "/opt/cuda"});
  add_variables({"CONDA_PREFIX", "VIRTUAL_ENV"});
  found.push_back(dependency_prefix());
  for (const fs::path programs : gpu::environment_list("PATH")) {
    if (programs.is_absolute() && programs.filename() == "bin") found.push_back(programs.parent_path());
  }
  if (const auto home = gpu::environment_variable("HOME")) found.push_back(fs::path(*home) / ".local");
  return found;
}

std::vector<fs::path> library_folders(const fs::path& prefix, int major) {
  std::vector<fs::path> folders{prefix / "lib64", prefix / "lib"};
  for (const fs::path& python : gpu::folder_entries(prefix / "lib")) {
    if (!python.filename().string().starts_with("python3")) continue;
    // NVIDIA's wheels changed their layout with CUDA 13.
    const std::string wheel = major >= 13 ? "cu" + std::to_string(major) : "cuda_nvrtc";
    for (const char* packages : {"site-packages", "dist-packages"}) {
      folders.push_back(python / packages / "nvidia" / wheel / "lib");
    }
  }
  return folders;
}

}  // namespace

std::vector<std::string> nvrtc_candidates(int major) {
  const std::string file_name = "libnvrtc.so." + std::to_string(major);
  std::error_code ignored;
  if (const auto chosen = gpu::environment_variable("GRAPHYNX_NVRTC")) {
    return {fs::is_directory(*chosen, ignored) ? *chosen + "/" + file_name : *chosen};
  }

  std::vector<std::string> candidates{file_name};
  for (const fs::path& prefix : prefixes(major)) {
    for (const fs::path& folder : library_folders(prefix, major)) {
      if (fs::exists(folder / file_name, ignored)) candidates.push_back(folder / file_name);
    }
  }
  return candidates;
}

}  // namespace graphynx::cuda
