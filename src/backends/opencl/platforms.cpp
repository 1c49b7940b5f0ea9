#include "backends/opencl/platforms.hpp"

#include <fstream>
#include <set>

#include "base/library_search.hpp"
#include "base/shared_library.hpp"
#include "base/strings.hpp"

namespace graphynx::opencl {
namespace {

namespace fs = std::filesystem;

struct Candidate {
  std::string library;
  // A guess that does not load is merely absent.
  bool is_guess = false;
};

// `place` is an .icd file, which holds a library's name, or a folder of them.
void add_registered(const fs::path& place, std::vector<Candidate>& candidates) {
  for (const fs::path& file : place.extension() == ".icd" ? std::vector{place} : folder_entries(place)) {
    std::string line;
    if (file.extension() != ".icd" || !std::getline(std::ifstream(file), line)) continue;
    if (const std::string_view library = strip_blanks(line); !library.empty()) {
      candidates.push_back({.library = std::string(library)});
    }
  }
}

std::vector<Candidate> find_candidates() {
  std::vector<Candidate> candidates;
  for (const std::string& library : environment_list("OCL_ICD_FILENAMES")) {
    candidates.push_back({.library = library});
  }
  if (const auto chosen = environment_variable("OCL_ICD_VENDORS")) {
    add_registered(*chosen, candidates);
    return candidates;
  }
  add_registered(dependency_prefix() / "etc/OpenCL/vendors", candidates);
  add_registered("/etc/OpenCL/vendors", candidates);
  if (const auto conda = environment_variable("CONDA_PREFIX")) {
    add_registered(fs::path(*conda) / "etc/OpenCL/vendors", candidates);
  }
  candidates.push_back({.library = "libnvidia-opencl.so.1", .is_guess = true});
  return candidates;
}

std::string name_without_version(const fs::path& library) {
  const std::string name = library.filename();
  return name.substr(0, name.find(".so"));
}

clIcdGetPlatformIDsKHR_fn platform_lister(const SharedLibrary& library) {
  constexpr const char* name = "clIcdGetPlatformIDsKHR";
  if (auto* lookup = library.find<void*(const char*)>("clGetExtensionFunctionAddress")) {
    if (void* address = lookup(name)) return reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(address);
  }
  return library.find<std::remove_pointer_t<clIcdGetPlatformIDsKHR_fn>>(name);
}

// A driver whose hardware is absent has no platforms, which is no failure.
void add_platforms(const SharedLibrary& library, Platforms& platforms) {
  const auto list = platform_lister(library);
  if (list == nullptr) {
    platforms.failures.push_back(library.path().string() + " is not an OpenCL driver");
    return;
  }
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
  std::vector<cl_platform_id> found(count);
  if (list(count, found.data(), nullptr) != CL_SUCCESS) return;
  platforms.loaded.insert(platforms.loaded.end(), found.begin(), found.end());
}

}  // namespace

Platforms load_platforms() {
  Platforms platforms;
  // Two versions of one driver would bind to each other's plug-ins, so the first to load stands for both.
  std::set<std::string> loaded_names;
  for (const Candidate& candidate : find_candidates()) {
    const std::string name = name_without_version(candidate.library);
    if (loaded_names.contains(name)) continue;
    std::string reason;
    if (const auto library = SharedLibrary::open(candidate.library, &reason)) {
      loaded_names.insert(name);
      add_platforms(*library, platforms);
    } else if (!candidate.is_guess) {
      platforms.failures.push_back(reason);
    }
  }
  return platforms;
}

}  // namespace graphynx::opencl
