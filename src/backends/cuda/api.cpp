#include "backends/cuda/api.hpp"

#include "backends/cuda/libraries.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "backends/cuda_hip/vendor.hpp"
#include "backends/gpu/listing.hpp"
#include "base/shared_library.hpp"

namespace graphynx::cuda {
namespace {

using namespace cuda_hip;

struct Loaded : EntryPoints {
  Status (*device_attribute)(int* value, int attribute, DeviceHandle device) = nullptr;
};

Loaded load() {
  std::string reason;
  const auto library = SharedLibrary::open("libcuda.so.1", &reason);
  if (!library)
    throw gpu::Absent("no NVIDIA driver (" + reason + ")", "if this machine has an NVIDIA GPU, install its driver");

  Loaded api{{"CUDA", "nvidia-smi", "CUDA_VISIBLE_DEVICES"}};
#define GX_ENTRY(name, cuda, ...) library->bind(api.name, #cuda);
#include "backends/cuda_hip/entry_points.def"
  library->bind(api.device_attribute, "cuDeviceGetAttribute");
  library->bind(api.set_function_attribute, "cuFuncSetAttribute");
  api.describe_parameter = library->find<std::remove_pointer_t<decltype(api.describe_parameter)>>("cuFuncGetParamInfo");
  api.check(api.init(0), "start");
  return api;
}

const Loaded& loaded() {
  static const Loaded api = load();
  return api;
}

int sm_of(DeviceHandle device) {
  constexpr int capability_major = 75;
  constexpr int capability_minor = 76;
  const Loaded& cuda = loaded();
  int major = 0;
  int minor = 0;
  cuda.check(cuda.device_attribute(&major, capability_major, device), "describe a device");
  cuda.check(cuda.device_attribute(&minor, capability_minor, device), "describe a device");
  return major * 10 + minor;
}

int driver_major() {
  int version = 0;
  loaded().check(loaded().version(&version), "tell its version");
  return version / 1000;
}

Target target_of(DeviceHandle device) { return target_for(sm_of(device), driver_major()); }

constexpr Vendor nvidia{"cuda", []() -> const EntryPoints& { return loaded(); }, target_of};

}  // namespace

int newest_toolkit() {
  int count = 0;
  loaded().check(loaded().device_count(&count), "count its devices");
  int newest = driver_major();
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    DeviceHandle device = 0;
    loaded().check(loaded().device_get(&device, ordinal), "describe a device");
    newest = std::min(newest, newest_major_for(sm_of(device)));
  }
  return newest;
}

const gpu::Api& api() {
  static constexpr std::string_view extensions[] = {".cu", ".ptx", ".cubin"};
  static const gpu::Api cuda{.name = nvidia.name,
                             .extensions = extensions,
                             .batch_bytes = std::size_t{2} << 20,
                             .list = [] { return list_devices(nvidia); },
                             .open = [](unsigned index) { return open_device(nvidia, index); },
                             .libraries = &libraries()};
  return cuda;
}

}  // namespace graphynx::cuda
