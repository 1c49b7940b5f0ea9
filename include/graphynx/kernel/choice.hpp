#pragma once

#include <graphynx/kernel/queue.hpp>

namespace graphynx {

struct AutoOptions {
  /// A GPU that is present but cannot load the kernel is an error, not a warning.
  bool strict = false;
  /// Tried in this order, before the CPU. Unless given: the GPUs of CUDA, HIP, OpenCL and WebGPU.
  std::vector<std::string> devices = {};
  /// If it comes to the CPU. 1 is the plain loop, and 0 a thread for each core.
  unsigned threads = 1;
  /// Unless given, warnings go to standard error.
  std::function<void(const std::string&)> warn = {};
};

namespace detail {

/// The device of an `AutoKernel`. Threads may share one.
class GRAPHYNX_API Choice {
 public:
  virtual ~Choice() = default;

  virtual std::shared_ptr<Queue> current() = 0;
  /// Moves on until a device has loaded that call.
  virtual std::shared_ptr<Queue> settle(const Call& call) = 0;
};

GRAPHYNX_API std::shared_ptr<Choice> start_choice(std::string_view kernel, bool needs_compiler, AutoOptions options);

}  // namespace detail
}  // namespace graphynx
