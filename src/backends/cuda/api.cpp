#include "backends/cuda/api.hpp"

#include <fmt/format.h>

#include <array>

#include "backends/cuda/driver.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "backends/gpu/kernel_cache.hpp"
#include "backends/gpu/listing.hpp"
#include "core/strings.hpp"

namespace graphynx::cuda {
namespace {

const EntryPoints& entry_points() {
  static const EntryPoints loaded = load_entry_points();
  return loaded;
}

unsigned count_devices() {
  const EntryPoints& cuda = entry_points();
  int count = 0;
  cuda.check(cuda.device_count(&count), "count its devices");
  if (count == 0) cuda.check(Status::no_device, "start");
  return count;
}

struct Device {
  DeviceHandle handle;
  int sm;
  const Nvrtc* compiler;
  std::string description;
};

// Throws DeviceError if the device is not usable.
Device inspect(unsigned index) {
  const EntryPoints& cuda = entry_points();
  const auto check = [&](Status status) { cuda.check(status, "describe a device"); };
  DeviceHandle handle = 0;
  std::array<char, 256> name{};
  std::size_t bytes = 0;
  int major = 0;
  int minor = 0;
  int driver_version = 0;
  check(cuda.device_get(&handle, static_cast<int>(index)));
  check(cuda.device_name(name.data(), name.size() - 1, handle));
  check(cuda.device_memory(&bytes, handle));
  check(cuda.device_attribute(&major, Attribute::capability_major, handle));
  check(cuda.device_attribute(&minor, Attribute::capability_minor, handle));
  check(cuda.driver_version(&driver_version));

  const int sm = major * 10 + minor;
  const Nvrtc& compiler = Nvrtc::choose(sm, driver_version / 1000);
  return {handle, sm, &compiler, fmt::format("{}, {} MiB, sm_{}, {}", name.data(), bytes >> 20, sm, compiler.name())};
}

DeviceInfo describe(unsigned index) {
  const std::string name = fmt::format("cuda:{}", index);
  try {
    return {.name = name, .usable = true, .is_gpu = true, .description = inspect(index).description};
  } catch (const Error& error) {
    return gpu::unusable(name, true, error);
  }
}

std::vector<DeviceInfo> list() {
  try {
    std::vector<DeviceInfo> devices(count_devices());
    for (unsigned index = 0; index < devices.size(); ++index) devices[index] = describe(index);
    return devices;
  } catch (const Error& error) {
    return {gpu::unusable("cuda", true, error)};
  }
}

std::string compile_cached(const Nvrtc& compiler, int sm, const std::string& source) {
  const std::string version = compiler.name();
  const std::string target = std::to_string(sm);
  const std::string options = join(Nvrtc::options(sm), " ");
  const gpu::KernelKey key{.compiler = version, .device = target, .options = options, .source = source};
  const auto cache = gpu::KernelCache::from_environment();
  if (auto binary = cache.load(key)) return std::move(*binary);

  std::string binary = compiler.compile(source, sm);
  cache.store(key, binary);
  return binary;
}

std::unique_ptr<gpu::Driver> open(unsigned index) {
  if (index >= count_devices()) {
    throw DeviceError(fmt::format("there is no device cuda:{}", index), "`graphynx devices` lists those present");
  }
  const Device device = inspect(index);
  return make_driver(entry_points(), device.handle, dialect(), [device](const std::string& source) {
    return compile_cached(*device.compiler, device.sm, source);
  });
}

}  // namespace

const gpu::Api& api() {
  static constexpr gpu::Api cuda{.name = "cuda", .batch_bytes = std::size_t{2} << 20, .list = list, .open = open};
  return cuda;
}

bool have_compiler() {
  for (int major = Nvrtc::newest_major; major >= Nvrtc::oldest_major; --major) {
    if (Nvrtc::find(major) != nullptr) return true;
  }
  return false;
}

std::string compile_for(const std::string& source, int sm) { return Nvrtc::choose(sm).compile(source, sm); }

}  // namespace graphynx::cuda
