#include "backends/opencl/api.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/gpu/listing.hpp"
#include "backends/opencl/driver.hpp"
#include "backends/opencl/platforms.hpp"
#include "base/strings.hpp"

namespace graphynx::opencl {
namespace {

struct Inventory {
  std::vector<Device> devices;
  std::vector<std::string> failures;
};

Inventory take_inventory() {
  Platforms platforms = load_platforms();
  Inventory found{.devices = {}, .failures = std::move(platforms.failures)};
  for (cl_platform_id platform : platforms.loaded) {
    try {
      for (Device& device : devices_of(platform)) found.devices.push_back(std::move(device));
    } catch (const DeviceError& error) {
      found.failures.push_back(error.message());
    }
  }
  const auto rank = [](const Device& device) { return std::pair(!device.lacks.empty(), !device.is_gpu); };
  std::ranges::stable_sort(found.devices, {}, rank);
  return found;
}

const Inventory& inventory() {
  static const Inventory found = take_inventory();
  return found;
}

DeviceError driver_trouble() {
  const std::vector<std::string>& failures = inventory().failures;
  if (!failures.empty()) {
    return DeviceError("an OpenCL driver is broken (" + join(failures, "; ") + ")", "reinstall that driver");
  }
  return DeviceError("no OpenCL driver has a device",
                     "install your GPU's OpenCL driver, or for the CPU `conda install -c conda-forge pocl-cpu`");
}

DeviceError too_limited(const Device& device) {
  return DeviceError(device.name + " lacks " + join(device.lacks, ", "), "choose another device, or update its driver");
}

DeviceInfo describe(const Device& device, const std::string& name) {
  if (!device.lacks.empty()) return gpu::unusable(name, device.is_gpu, too_limited(device));
  return {.name = name,
          .usable = true,
          .is_gpu = device.is_gpu,
          .description = fmt::format("{}, {} MiB, {} {}", device.name, device.memory_bytes >> 20, device.platform_name,
                                     device.driver_version)};
}

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> infos;
  for (const Device& device : inventory().devices) {
    infos.push_back(describe(device, fmt::format("opencl:{}", infos.size())));
  }
  if (infos.empty() || !inventory().failures.empty()) infos.push_back(gpu::unusable("opencl", false, driver_trouble()));
  return infos;
}

std::unique_ptr<gpu::Driver> open(unsigned index) {
  const std::vector<Device>& devices = inventory().devices;
  if (devices.empty()) throw driver_trouble();
  if (index >= devices.size()) {
    throw DeviceError(fmt::format("there is no device opencl:{}", index), "`graphynx devices` lists those present");
  }
  if (!devices[index].lacks.empty()) throw too_limited(devices[index]);
  return make_driver(devices[index]);
}

}  // namespace

const gpu::Api& api() {
  // A command costs several times what it does in CUDA.
  static constexpr std::string_view extensions[] = {".cl"};
  static constexpr gpu::Api opencl{
      .name = "opencl", .extensions = extensions, .batch_bytes = std::size_t{16} << 20, .list = list, .open = open};
  return opencl;
}

}  // namespace graphynx::opencl
