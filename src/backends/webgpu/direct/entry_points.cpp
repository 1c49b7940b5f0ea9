#include "backends/webgpu/direct/entry_points.hpp"

#include <graphynx/error.hpp>

#include "base/library_search.hpp"
#include "base/shared_library.hpp"

namespace graphynx::webgpu::detail {
namespace {

constexpr const char* how_to_get_wgpu =
    "`conda install -c conda-forge wgpu-native=27`, or set GRAPHYNX_WGPU to the library";

SharedLibrary open_wgpu() {
  // Handles are good only in the copy that made them, so an application's own comes first.
  if (std::optional<SharedLibrary> process = SharedLibrary::open("");
      process && process->find<void()>("wgpuCreateInstance") != nullptr) {
    return std::move(*process);
  }
  std::vector<std::string> places{dependency_prefix() / "lib/libwgpu_native.so", "libwgpu_native.so"};
  if (const std::optional<std::string> given = environment_variable("GRAPHYNX_WGPU")) places = {*given};
  std::string reason;
  for (const std::string& place : places) {
    if (std::optional<SharedLibrary> library = SharedLibrary::open(place, &reason)) return std::move(*library);
  }
  throw DeviceError("no wgpu-native (" + reason + ")", how_to_get_wgpu);
}

// Structures differ between major versions, though the symbols do not. A build from source says 0.
void require_our_version(const SharedLibrary& library) {
  const auto version = library.find<std::uint32_t()>("wgpuGetVersion");
  const std::uint32_t major = version != nullptr ? version() >> 24 : 0;
  if (major != 0 && major != 27)
    throw DeviceError("wgpu-native is version " + std::to_string(major) + ", but graphynx needs 27", how_to_get_wgpu);
}

EntryPoints load() {
  // The tests' Vulkan loader, which finds the system's drivers too. wgpu takes the one that is loaded already.
  SharedLibrary::open(dependency_prefix() / "vulkan/lib/libvulkan.so.1");
  const SharedLibrary library = open_wgpu();
  require_our_version(library);
  EntryPoints api{};
#define GX_WGPU(name) library.bind(api.name, "wgpu" #name);
#include "backends/webgpu/direct/entry_points.def"
#undef GX_WGPU
  return api;
}

}  // namespace

const EntryPoints& wgpu() {
  static const EntryPoints api = load();
  return api;
}

}  // namespace graphynx::webgpu::detail
