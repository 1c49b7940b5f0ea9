#pragma once

#include "backends/gpu/device_groups.hpp"

namespace graphynx::gpu {

// Takes the workers' groups. Many groups are merged and put in order on the device, so that each crosses the bus once,
// and the host never looks one up.
class GroupMerger {
 public:
  GroupMerger(Gpu& gpu, const CompiledStage& stage, const StageSetup& setup);

  void add(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results);
  // Takes them early, if they have grown too large.
  void relieve(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results);
  void emit(Results& results);

 private:
  void merge_on_device(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results);
  // Calls `work` on each thread, with a channel and the groups' text, and then drops the groups.
  void bring_back(DeviceGroups& groups, Results& results,
                  const std::function<void(unsigned, Channel&, const LargeVector<u8>&)>& work);
  void send_to_host(std::size_t output, DeviceGroups& groups, Results& results);
  bool emit_in_order(std::size_t output, DeviceGroups& groups, Results& results);

  Gpu& gpu_;
  const CompiledStage& stage_;
  unsigned threads_;
  bool is_traced_;
  u64 merged_bytes_;
  u64 worker_bytes_;
  StageGroups on_host_;
  std::mutex mutex_;
  std::map<std::size_t, DeviceGroups> on_device_;
};

}  // namespace graphynx::gpu
