#include <fmt/format.h>

#include <deque>
#include <graphynx/kernel/choice.hpp>
#include <graphynx/kernel/stream.hpp>

#include "jobs/registry.hpp"

namespace graphynx::detail {
namespace {

class Probe final : public Choice {
 public:
  Probe(std::string_view kernel, bool needs_compiler, AutoOptions options)
      : kernel_(kernel), needs_compiler_(needs_compiler), options_(std::move(options)) {
    for (const std::string& device : options_.devices) wanted_.push_back(full_device_name(device));
    if (wanted_.empty()) wanted_ = {"cuda", "hip", "opencl", "webgpu"};
    if (!options_.warn)
      options_.warn = [](const std::string& warning) { fmt::print(stderr, "warning: {}\n", warning); };
    move_on();
  }

  std::shared_ptr<Queue> current() override {
    const std::scoped_lock lock(mutex_);
    return queue_;
  }

  std::shared_ptr<Queue> settle(const Call& call) override {
    while (true) {
      std::shared_ptr<Queue> queue = current();
      if (queue->device == nullptr) return queue;
      try {
        const std::scoped_lock lock(queue->mutex);
        static_cast<DeviceQueue&>(*queue).prepare(call);
        return queue;
      } catch (const DeviceError& error) {
        const std::scoped_lock lock(mutex_);
        if (queue != queue_) continue;
        report(error);
        move_on();
      }
    }
  }

 private:
  void report(const DeviceError& error) const {
    if (options_.strict) throw error;
    options_.warn(error.what());
  }

  // A driver is loaded only when its turn comes. One that is absent, or has no GPU, adds nothing.
  void add_present(const std::string& wanted) {
    const std::string api = wanted.substr(0, wanted.find(':'));
    for (const DeviceInfo& device : devices_of(api)) {
      const bool is_whole_api = wanted == api || device.name == api;
      if (is_whole_api ? device.is_gpu : device.name == wanted) present_.push_back(device);
    }
  }

  void move_on() {
    while (!present_.empty() || (!wanted_.empty() && wanted_.front() != host_device)) {
      if (present_.empty()) {
        add_present(wanted_.front());
        wanted_.pop_front();
        continue;
      }
      const DeviceInfo device = present_.front();
      present_.pop_front();
      const std::size_t colon = device.name.find(':');
      try {
        if (!device.usable && (needs_compiler_ || colon == std::string::npos)) throw DeviceError(device.description);
        queue_ = open_queue(device.name.substr(0, colon), std::stoul(device.name.substr(colon + 1)), true);
        return;
      } catch (const DeviceError& error) {
        report(DeviceError(fmt::format("{} cannot load the kernel {}: {}", device.name, kernel_, error.message()),
                           error.hint()));
      }
    }
    queue_ = options_.threads == 1 ? Stream<Cpu>::shared().queue() : Stream<CpuThreads>(options_.threads).queue();
  }

  std::string kernel_;
  bool needs_compiler_;
  AutoOptions options_;
  std::mutex mutex_;
  std::deque<std::string> wanted_;
  std::deque<DeviceInfo> present_;
  std::shared_ptr<Queue> queue_;
};

}  // namespace

std::shared_ptr<Choice> start_choice(std::string_view kernel, bool needs_compiler, AutoOptions options) {
  return std::make_shared<Probe>(kernel, needs_compiler, std::move(options));
}

}  // namespace graphynx::detail
