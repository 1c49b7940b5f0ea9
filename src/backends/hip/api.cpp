#include "backends/hip/api.hpp"

#include "backends/cuda_hip/vendor.hpp"
#include "backends/gpu/listing.hpp"
#include "backends/hip/properties.hpp"
#include "backends/hip/rocm.hpp"
#include "base/library_search.hpp"

namespace graphynx::hip {
namespace {

using namespace cuda_hip;

struct Loaded : EntryPoints {
  Status (*device_properties)(Properties* properties, DeviceHandle device) = nullptr;
};

Loaded load() {
  const SharedLibrary library = open_library("amdhip64");
  Loaded api{{"HIP", "rocminfo", "HIP_VISIBLE_DEVICES"}};
#define GX_ENTRY(name, cuda, hip, ...) library.bind(api.name, #hip);
#include "backends/cuda_hip/entry_points.def"
  library.bind(api.device_properties, "hipGetDevicePropertiesR0600");
  api.check(api.init(0), "start");
  return api;
}

const Loaded& loaded() {
  static const Loaded api = load();
  return api;
}

Target target_of(DeviceHandle device) {
  Properties properties{};
  loaded().check(loaded().device_properties(&properties, device), "describe a device");
  Target target = target_for(properties.architecture.data());
  int version = 0;
  loaded().check(loaded().version(&version), "tell its version");
  target.release = " of " + std::to_string(version);
  return target;
}

// ROCm brings an LLVM, which can clash with another driver's, so it is not loaded in vain.  WSL has no such file.
const EntryPoints& entry_points_if_useful() {
  std::error_code ignored;
  if (std::filesystem::exists("/dev/kfd", ignored) || environment_variable("ROCM_PATH")) return loaded();
  throw gpu::Absent("no AMD driver (there is no /dev/kfd)",
                    "if this machine has an AMD GPU, install ROCm or set ROCM_PATH");
}

constexpr Vendor amd{"hip", entry_points_if_useful, target_of};

}  // namespace

const gpu::Api& api() {
  static constexpr std::string_view extensions[] = {".hip", ".hsaco"};
  static constexpr gpu::Api hip{.name = amd.name,
                                .extensions = extensions,
                                .batch_bytes = std::size_t{2} << 20,
                                .list = [] { return list_devices(amd); },
                                .open = [](unsigned index) { return open_device(amd, index); }};
  return hip;
}

}  // namespace graphynx::hip
