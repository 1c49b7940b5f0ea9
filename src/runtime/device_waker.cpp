#include "runtime/device_waker.hpp"

#include <algorithm>

#include "io/file.hpp"

namespace graphynx {
namespace {

void fetch_inputs(const std::stop_token& stop, const PhysicalPlan& plan) {
  // The system takes no more than a few megabytes in one request.
  constexpr u64 step = u64{1} << 20;
  u64 budget = u64{1} << 30;
  for (const Node& node : plan.graph.nodes) {
    const Read* read = node.as<Read>();
    if (read == nullptr || node.device == plan.devices.host || !read->source->can_reread()) continue;
    for (const SourceFile& input : read->source->files) {
      for (u64 at = 0; at < input.stored_bytes; at += step, budget -= step) {
        if (stop.stop_requested() || budget == 0) return;
        start_fetching(input.path, at, step);
      }
    }
  }
}

}  // namespace

DeviceWaker::DeviceWaker(RunState& run) {
  const PhysicalPlan& plan = run.plan;
  std::vector<Device*> devices;
  for (const auto& [name, device] : plan.devices.devices) {
    if (name != plan.devices.host && std::ranges::count(plan.graph.nodes, name, &Node::device) != 0)
      devices.push_back(device.get());
  }
  if (devices.empty()) return;
  fetching_ = std::jthread(fetch_inputs, std::cref(plan));
  waking_ = std::async(std::launch::async, [&run, devices, fetching = fetching_.get_stop_source()]() mutable {
    const Trace::Span span(run.trace, run.threads, "wake devices");
    for (Device* device : devices) device->wake();
    fetching.request_stop();
  });
}

}  // namespace graphynx
