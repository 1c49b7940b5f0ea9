#include "backends/cuda_hip/vendor.hpp"

#include <fmt/format.h>

#include <array>

#include "backends/cuda_hip/driver.hpp"
#include "backends/gpu/listing.hpp"

namespace graphynx::cuda_hip {
namespace {

unsigned count_devices(const EntryPoints& api) {
  int count = 0;
  api.check(api.device_count(&count), "count its devices");
  if (count == 0) api.check(Status::no_device, "start");
  return count;
}

DeviceHandle handle_of(const EntryPoints& api, unsigned index) {
  DeviceHandle handle = 0;
  api.check(api.device_get(&handle, static_cast<int>(index)), "find a device");
  return handle;
}

DeviceInfo describe(const Vendor& vendor, unsigned index) {
  const std::string name = fmt::format("{}:{}", vendor.name, index);
  try {
    const EntryPoints& api = vendor.entry_points();
    const DeviceHandle handle = handle_of(api, index);
    std::array<char, 256> model{};
    std::size_t bytes = 0;
    api.check(api.device_name(model.data(), model.size() - 1, handle), "describe a device");
    api.check(api.device_memory(&bytes, handle), "describe a device");
    const Target target = vendor.target_of(handle);
    return {name, true, true,
            fmt::format("{}, {} MiB, {}, {}", model.data(), bytes >> 20, target.architecture, target.compiler->name())};
  } catch (const Error& error) {
    return gpu::unusable(name, true, error);
  }
}

}  // namespace

std::vector<DeviceInfo> list_devices(const Vendor& vendor) {
  try {
    std::vector<DeviceInfo> devices(count_devices(vendor.entry_points()));
    for (unsigned index = 0; index < devices.size(); ++index) devices[index] = describe(vendor, index);
    return devices;
  } catch (const Error& error) {
    return {gpu::unusable(std::string(vendor.name), dynamic_cast<const gpu::Absent*>(&error) == nullptr, error)};
  }
}

std::unique_ptr<gpu::Driver> open_device(const Vendor& vendor, unsigned index) {
  const EntryPoints& api = vendor.entry_points();
  if (index >= count_devices(api))
    throw DeviceError(fmt::format("there is no device {}:{}", vendor.name, index),
                      "`graphynx devices` lists those present");
  return make_driver(vendor, handle_of(api, index));
}

}  // namespace graphynx::cuda_hip
