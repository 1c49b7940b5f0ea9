#pragma once

#include <atomic>
#include <graphynx/gpu/framework.hpp>
#include <mutex>
#include <shared_mutex>

#include "backends/webgpu/direct/entry_points.hpp"

namespace graphynx::webgpu::detail {

// One open device. wgpu aborts the process if it is asked to submit what is invalid, or to map what is gone, so every
// call goes through `checked`, and nothing is submitted that has not passed it.
class Core {
 public:
  explicit Core(WGPUAdapter adapter);
  Core(WGPUDevice device, WGPUQueue queue, WGPUAdapter adapter);

  WGPUDevice device() const { return device_.get(); }
  WGPUQueue queue() const { return queue_.get(); }
  WGPUAdapter adapter() const { return adapter_.get(); }

  // Makes the calls of wgpu in `calls`, which must not throw. If they fail: "WebGPU cannot <action>".
  template <class Calls>
  void checked(std::string_view action, const Calls& calls) {
    const std::scoped_lock lock(calling_);
    open_scopes();
    calls();
    close_scopes(action);
  }

  // Submits what `record` puts in an encoder.
  template <class Record>
  void submit(std::string_view action, const Record& record) {
    const std::scoped_lock lock(calling_);
    open_scopes();
    const Owned<WGPUCommandEncoder> encoder(wgpu().DeviceCreateCommandEncoder(device(), nullptr));
    record(encoder.get());
    const Owned<WGPUCommandBuffer> commands(wgpu().CommandEncoderFinish(encoder.get(), nullptr));
    close_scopes(action);
    WGPUCommandBuffer raw = commands.get();
    wgpu().QueueSubmit(queue(), 1, &raw);
  }

  // Runs the callbacks of work that has finished.
  void poll() const { wgpu().DevicePoll(device(), false, nullptr); }
  // The device cannot be destroyed while this is held. Throws if it is lost already.
  std::shared_lock<std::shared_mutex> keep_alive();
  bool is_adopted() const { return loss_ == &own_loss_; }
  bool is_lost();
  void destroy();

  AdapterInfo info;
  Features features;
  Limits limits;

 private:
  // What wgpu's callbacks write to. It may outlive the core, since raw handles can keep the device open.
  struct Loss {
    std::atomic<bool> has_happened = false;
  };

  void describe();
  void make_anchor();
  void open_scopes() const;
  void close_scopes(std::string_view action);
  std::string close_scope() const;
  bool check_for_loss();

  std::mutex calling_;
  std::shared_mutex alive_;
  Loss own_loss_;
  Loss* loss_ = &own_loss_;
  Owned<WGPUAdapter> adapter_;
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
  // wgpu frees its block of readable memory with the last buffer in it, and a new block would cost a read milliseconds.
  Owned<WGPUBuffer> anchor_;
};

// Throws unless the two are the same device.
void require_same_device(const Core& a, const Core& b, std::string_view what);

}  // namespace graphynx::webgpu::detail
