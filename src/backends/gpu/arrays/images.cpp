#include "backends/gpu/arrays/images.hpp"

#include <fmt/format.h>

#include <graphynx/kernel/image.hpp>

#include "base/strings.hpp"

namespace graphynx {
namespace {

struct Images {
  std::mutex mutex;
  std::vector<detail::Image> all;
};

Images& images() {
  static Images registered;
  return registered;
}

std::string_view bytes_of(const detail::Image& image) {
  return {reinterpret_cast<const char*>(image.bytes), image.size};
}

}  // namespace

bool detail::register_image(const Image& image) {
  const std::scoped_lock lock(images().mutex);
  images().all.push_back(image);
  return true;
}

const gpu::Kernel& gpu::load_emitted(Gpu& gpu, std::string_view api, const detail::Call& call) {
  if (api != "cuda" && api != "hip")
    throw DeviceError("it runs generic bodies only", "write `auto` for the type of each value");
  // See device_pass.hpp.
  const std::string symbol = fmt::format("_ZN8graphynx7emitted6kernelILm{}ELj{}EEEvPvS2_S2_S2_NS0_9ArgumentsIXT0_EEE",
                                         call.key, (call.params.size() + 7) / 8);
  std::vector<detail::Image> holders;
  const std::scoped_lock lock(images().mutex);
  for (const detail::Image& image : images().all) {
    if (image.api != api || bytes_of(image).find(symbol) == std::string_view::npos) continue;
    if (!holders.empty() && std::string_view(holders[0].source) != image.source)
      throw DeviceError(
          fmt::format("both {} and {} emit a kernel of that name and those types", holders[0].source, image.source),
          "rename one");
    holders.push_back(image);
  }
  if (holders.empty()) {
    throw DeviceError(fmt::format("its body is not generic, and was not compiled for {}", api),
                      "put GRAPHYNX_EMIT after it and give its file to graphynx_emit_kernels, which needs nvcc or "
                      "ROCm's clang; or write `auto` for the type of each value");
  }
  std::vector<std::string> failures;
  for (const detail::Image& image : holders) {
    try {
      return gpu.load(std::string(bytes_of(image)), image.source).kernel(symbol);
    } catch (const DeviceError& error) {
      failures.push_back(fmt::format("for {}, {}", image.architecture, error.message()));
    }
  }
  throw DeviceError(join(failures, "; "), "give graphynx_emit_kernels this GPU's architecture");
}

}  // namespace graphynx
