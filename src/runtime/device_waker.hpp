#pragma once

#include <future>
#include <thread>

#include "runtime/run_state.hpp"

namespace graphynx {

// Wakes a plan's devices while the run gets on with its side tables and its kernels. For as long as that takes, it has
// the system fetch their input from disk.
class DeviceWaker {
 public:
  explicit DeviceWaker(RunState& run);

 private:
  std::jthread fetching_;
  // A device that fails to wake fails again when it is started, which reports it.
  std::future<void> waking_;
};

}  // namespace graphynx
