#pragma once

#include "backends/gpu/device_groups.hpp"

namespace graphynx::gpu {

// Takes each worker's groups as it finishes. Many groups are merged on the device first, so that each crosses the bus
// once and not once for each worker.
class GroupMerger {
 public:
  GroupMerger(Gpu& gpu, const CompiledStage& stage, const StageSetup& setup);

  void add(Channel& channel, std::size_t output, DeviceGroups& groups);
  // Takes them early, if they have grown too large.
  void relieve(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results);
  void emit(Results& results);

 private:
  void send_to_host(DeviceGroups& groups, SharedGroups& to, Results& results);

  Gpu& gpu_;
  const CompiledStage& stage_;
  unsigned threads_;
  bool is_traced_;
  u64 worker_bytes_;
  StageGroups on_host_;
  std::mutex mutex_;
  std::map<std::size_t, DeviceGroups> on_device_;
};

}  // namespace graphynx::gpu
