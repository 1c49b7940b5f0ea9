#include "backends/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <graphynx/error.hpp>
#include <mutex>

#include "backends/cuda/nvrtc_search.hpp"
#include "base/library_search.hpp"
#include "base/shared_library.hpp"

namespace graphynx::cuda {
namespace {

std::string how_to_install(int major) {
  if (const auto chosen = environment_variable("GRAPHYNX_NVRTC")) {
    return fmt::format("GRAPHYNX_NVRTC is {}: set it to a libnvrtc.so.{}, or unset it", *chosen, major);
  }
  return fmt::format(
      "run `conda install -c conda-forge cuda-nvrtc={0}` or `pip install {1}`, install the CUDA {0} toolkit, or set "
      "GRAPHYNX_NVRTC to a libnvrtc.so.{0}",
      major, major >= 13 ? "nvidia-cuda-nvrtc" : "nvidia-cuda-nvrtc-cu12");
}

class Nvrtc : public cuda_hip::Compiler {
 public:
  explicit Nvrtc(const SharedLibrary& library) : Compiler(library, "NVRTC", "nvrtc", "CUBIN") {
    library.bind(count_targets_, "nvrtcGetNumSupportedArchs");
    library.bind(get_targets_, "nvrtcGetSupportedArchs");
    // NVRTC opens its built-ins by bare name, which off the loader's path works only if they are loaded already.
    SharedLibrary::open(library.path().replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", major(), minor())));
  }

  bool targets(int sm) const {
    int count = 0;
    check(count_targets_(&count));
    std::vector<int> supported(count);
    check(get_targets_(supported.data()));
    return std::ranges::find(supported, sm) != supported.end();
  }

 private:
  int (*count_targets_)(int* count) = nullptr;
  int (*get_targets_)(int* targets) = nullptr;
};

std::optional<Nvrtc> search(int major) {
  for (const std::string& candidate : nvrtc_candidates(major)) {
    const auto library = SharedLibrary::open(candidate);
    if (!library) continue;
    Nvrtc nvrtc(*library);
    if (nvrtc.major() == major) return nvrtc;
  }
  return std::nullopt;
}

// The installed NVRTC of CUDA `major`, or null.
const Nvrtc* find(int major) {
  struct Search {
    bool done = false;
    std::optional<Nvrtc> result;
  };
  static std::mutex mutex;
  static std::array<Search, newest_major - oldest_major + 1> searches;

  const std::scoped_lock lock(mutex);
  Search& entry = searches.at(major - oldest_major);
  if (!entry.done) entry = {.done = true, .result = search(major)};
  return entry.result ? &*entry.result : nullptr;
}

}  // namespace

bool have_compiler() { return find(newest_major) != nullptr || find(oldest_major) != nullptr; }

int newest_major_for(int sm) {
  constexpr int oldest_sm_of_cuda_13 = 75;
  return sm < oldest_sm_of_cuda_13 ? oldest_major : newest_major;
}

cuda_hip::Target target_for(int sm, int driver_major) {
  if (driver_major < oldest_major) {
    throw DeviceError(fmt::format("the NVIDIA driver is for CUDA {}", driver_major),
                      fmt::format("install a driver for CUDA {} or later", oldest_major));
  }
  const int best_major = std::min(driver_major, newest_major_for(sm));
  for (int major = best_major; major >= oldest_major; --major) {
    const Nvrtc* nvrtc = find(major);
    if (nvrtc == nullptr || !nvrtc->targets(sm)) continue;
    const std::string architecture = fmt::format("sm_{}", sm);
    return {nvrtc,
            architecture,
            {"--gpu-architecture=" + architecture, "--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true",
             "--prec-sqrt=true", "--disable-warnings"}};
  }
  throw DeviceError(fmt::format("found no NVRTC {} that compiles for sm_{}", best_major, sm),
                    how_to_install(best_major));
}

}  // namespace graphynx::cuda
