#include "backends/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <graphynx/error.hpp>
#include <mutex>

#include "backends/cuda/nvrtc_search.hpp"
#include "backends/gpu/search_paths.hpp"
#include "core/shared_library.hpp"

namespace graphynx::cuda {
namespace {

std::string how_to_install(int major) {
  if (const auto chosen = gpu::environment_variable("GRAPHYNX_NVRTC")) {
    return fmt::format("GRAPHYNX_NVRTC is {}: set it to a libnvrtc.so.{}, or unset it", *chosen, major);
  }
  return fmt::format(
      "run `conda install -c conda-forge cuda-nvrtc={0}` or `pip install {1}`, install the CUDA {0} toolkit, or set "
      "GRAPHYNX_NVRTC to a libnvrtc.so.{0}",
      major, major >= 13 ? "nvidia-cuda-nvrtc" : "nvidia-cuda-nvrtc-cu12");
}

}  // namespace

Nvrtc::Nvrtc(const SharedLibrary& library) {
  int (*version)(int* major, int* minor) = nullptr;
  library.bind(version, "nvrtcVersion");
  library.bind(error_string_, "nvrtcGetErrorString");
  library.bind(count_targets_, "nvrtcGetNumSupportedArchs");
  library.bind(get_targets_, "nvrtcGetSupportedArchs");
  library.bind(create_, "nvrtcCreateProgram");
  library.bind(destroy_, "nvrtcDestroyProgram");
  library.bind(compile_, "nvrtcCompileProgram");
  library.bind(log_size_, "nvrtcGetProgramLogSize");
  library.bind(get_log_, "nvrtcGetProgramLog");
  library.bind(cubin_size_, "nvrtcGetCUBINSize");
  library.bind(get_cubin_, "nvrtcGetCUBIN");
  check(version(&major_, &minor_));

  // NVRTC opens its built-ins by bare name, which off the loader's path works only if they are loaded already.
  SharedLibrary::open(library.path().replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_)));
}

std::optional<Nvrtc> Nvrtc::search(int major) {
  for (const std::string& candidate : nvrtc_candidates(major)) {
    const auto library = SharedLibrary::open(candidate);
    if (!library) continue;
    const Nvrtc nvrtc(*library);
    if (nvrtc.major_ == major) return nvrtc;
  }
  return std::nullopt;
}

const Nvrtc* Nvrtc::find(int major) {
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

const Nvrtc& Nvrtc::choose(int sm, int driver_major) {
  if (driver_major < oldest_major) {
    throw DeviceError(fmt::format("the NVIDIA driver is for CUDA {}", driver_major),
                      fmt::format("install a driver for CUDA {} or later", oldest_major));
  }
  constexpr int oldest_sm_of_cuda_13 = 75;
  const int best_major = sm < oldest_sm_of_cuda_13 ? oldest_major : std::min(driver_major, newest_major);
  for (int major = best_major; major >= oldest_major; --major) {
    const Nvrtc* nvrtc = find(major);
    if (nvrtc != nullptr && nvrtc->targets(sm)) return *nvrtc;
  }
  throw DeviceError(fmt::format("found no NVRTC {} that compiles for sm_{}", best_major, sm),
                    how_to_install(best_major));
}

std::vector<std::string> Nvrtc::options(int sm) {
  return {fmt::format("--gpu-architecture=sm_{}", sm),
          "--std=c++17",
          "--fmad=false",
          "--ftz=false",
          "--prec-div=true",
          "--prec-sqrt=true",
          "--disable-warnings"};
}

std::string Nvrtc::name() const { return fmt::format("NVRTC {}.{}", major_, minor_); }

std::string Nvrtc::compile(const std::string& source, int sm) const {
  Program program = nullptr;
  check(create_(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr));
  const std::unique_ptr<Program, decltype(destroy_)> owner(&program, destroy_);
  const auto fetch = [&](auto get_size, auto get_bytes) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get_bytes(program, bytes.data()));
    return bytes;
  };

  const std::vector<std::string> texts = options(sm);
  std::vector<const char*> pointers(texts.size());
  std::transform(texts.begin(), texts.end(), pointers.begin(), [](const std::string& text) { return text.c_str(); });
  if (const int status = compile_(program, static_cast<int>(pointers.size()), pointers.data()); status != 0) {
    throw DeviceError(fmt::format("{} cannot compile a kernel for sm_{}: {}\n{}", name(), sm, error_string_(status),
                                  fetch(log_size_, get_log_).c_str()),
                      "run with --device cpu, and please report this");
  }
  return fetch(cubin_size_, get_cubin_);
}

bool Nvrtc::targets(int sm) const {
  int count = 0;
  check(count_targets_(&count));
  std::vector<int> supported(count);
  check(get_targets_(supported.data()));
  return std::find(supported.begin(), supported.end(), sm) != supported.end();
}

void Nvrtc::check(int status) const {
  if (status != 0) throw DeviceError(fmt::format("NVRTC failed: {}", error_string_(status)), "run with --device cpu");
}

}  // namespace graphynx::cuda
