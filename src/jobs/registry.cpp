#include "jobs/registry.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>

#include "backends/cpu/backend.hpp"
#include "backends/cuda/api.hpp"
#include "backends/gpu/backend.hpp"
#include "backends/hip/api.hpp"
#include "backends/opencl/api.hpp"
#include "backends/webgpu/device.hpp"
#include "base/errors.hpp"

namespace graphynx {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::shared_ptr<Backend>> backends{cpu::make_backend(), gpu::make_backend(cuda::api()),
                                                 gpu::make_backend(hip::api()), gpu::make_backend(opencl::api()),
                                                 webgpu::make_backend()};
  std::map<std::string, std::shared_ptr<Device>> open;
};

// Never destroyed: drivers unload themselves at exit, and must not be called after that.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

std::vector<std::shared_ptr<Backend>> all_backends() {
  const std::scoped_lock lock(registry().mutex);
  return registry().backends;
}

std::pair<std::shared_ptr<Backend>, unsigned> parse_device(std::string_view name) {
  const std::size_t colon = name.find(':');
  const std::string_view digits = colon == std::string_view::npos ? "0" : name.substr(colon + 1);
  unsigned index = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), index);
  const bool has_index = error == std::errc() && end == digits.data() + digits.size();
  std::vector<std::string> known{"auto"};
  for (const std::shared_ptr<Backend>& backend : all_backends()) {
    const bool is_host = backend->name() == host_device;
    if (backend->name() == name.substr(0, colon) && has_index && (!is_host || index == 0)) return {backend, index};
    known.push_back(backend->name() + (is_host ? "" : ":0"));
  }
  throw PipelineError("there is no device " + quote(name),
                      suggest(name, known, "devices") + "; `graphynx devices` lists those of this machine");
}

}  // namespace

void register_backend(std::shared_ptr<Backend> backend) {
  const std::scoped_lock lock(registry().mutex);
  const std::string name = backend->name();
  if (std::ranges::any_of(registry().backends, [&](const auto& known) { return known->name() == name; })) {
    throw PipelineError("there is already a back end named " + quote(name));
  }
  registry().backends.push_back(std::move(backend));
}

std::string full_device_name(std::string_view name) {
  const auto [backend, index] = parse_device(name);
  return backend->name() == host_device ? backend->name() : backend->name() + ":" + std::to_string(index);
}

std::shared_ptr<Device> open_device(const std::string& full_name) {
  const auto [backend, index] = parse_device(full_name);
  const std::scoped_lock lock(registry().mutex);
  std::shared_ptr<Device>& device = registry().open[full_name];
  if (!device) device = backend->open(index);
  return device;
}

std::optional<std::string> first_gpu() {
  for (const std::shared_ptr<Backend>& backend : all_backends()) {
    // It leaves the parsing and the joins to the host, so it would not be as fast as `auto` expects.
    if (backend->name() == "webgpu") continue;
    for (const DeviceInfo& device : backend->devices()) {
      if (device.usable && device.is_gpu) return device.name;
    }
  }
  return {};
}

std::vector<DeviceInfo> devices_of(std::string_view backend) { return parse_device(backend).first->devices(); }

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all;
  for (const std::shared_ptr<Backend>& backend : all_backends()) {
    for (DeviceInfo& device : backend->devices()) all.push_back(std::move(device));
  }
  return all;
}

std::string version() { return GRAPHYNX_VERSION; }

}  // namespace graphynx
