#include <fmt/format.h>

#include <graphynx/kernel/raw.hpp>
#include <map>

#include "backends/gpu/arrays/driver_queue.hpp"
#include "backends/gpu/backend.hpp"
#include "backends/webgpu/array_queue.hpp"
#include "io/file.hpp"
#include "jobs/registry.hpp"

namespace graphynx {
namespace {

std::shared_ptr<detail::DeviceQueue> new_queue(const std::string& name) {
  Device& device = *open_device(name);
  if (auto* adapter = dynamic_cast<webgpu::GraphDevice*>(&device)) return webgpu::make_array_queue(*adapter, name);
  if (gpu::Gpu* gpu = gpu::gpu_of(device)) return gpu::make_array_queue(*gpu, name);
  throw DeviceError(name + " has no streams");
}

}  // namespace

std::shared_ptr<detail::DeviceQueue> detail::open_queue(std::string_view api, unsigned index, bool is_shared) {
  const std::string name = fmt::format("{}:{}", api, index);
  if (!is_shared) return new_queue(name);
  // Never destroyed, like the devices.
  static auto& shared = *new std::map<std::string, std::shared_ptr<DeviceQueue>>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<DeviceQueue>& queue = shared[name];
  if (!queue) queue = new_queue(name);
  return queue;
}

void detail::run_with_copies(DeviceQueue& queue, const Call& call, std::span<const std::byte> a,
                             std::span<const std::byte> b, std::span<std::byte> out) {
  const auto lock = queue.lock_to_wait();
  queue.prepare(call);
  const auto upload = [&](std::span<const std::byte> bytes) {
    Region region = queue.allocate(bytes.size(), false);
    if (!bytes.empty()) queue.upload(region, bytes.data());
    return region;
  };
  const auto is_same = [](std::span<const std::byte> one, std::span<const std::byte> other) {
    return one.data() == other.data() && one.size() == other.size();
  };
  const Region on_a = upload(a);
  const Region on_b = is_same(a, b) ? on_a : upload(b);
  Region on_out;
  if (has_indices(call.pattern)) {
    // What is skipped must come back as it was.
    on_out = upload(out);
  } else {
    on_out = is_same(out, a) ? on_a : (is_same(out, b) ? on_b : queue.allocate(out.size(), false));
  }
  queue.launch(call, on_a, on_b, on_out);
  out.empty() ? queue.finish() : queue.download(out.data(), on_out);
}

std::string detail::read_kernel_file(const std::string& path) { return read_whole_file(path); }

}  // namespace graphynx
