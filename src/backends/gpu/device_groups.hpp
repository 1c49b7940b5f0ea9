#pragma once

#include "backends/gpu/transfers.hpp"
#include "device/shared_groups.hpp"

namespace graphynx::gpu {

// One worker's groups for one aggregate. They stay on the device until the worker is done.
class DeviceGroups {
 public:
  DeviceGroups(const CompiledStage& stage, std::size_t output, Channel& channel);

  // Only queues the work.
  void add(const ScannedSlab& rows, u64 sequence);
  void hand_over(SharedGroups& shared);

 private:
  using Head = std::array<u64, GX_GROUPS_HEAD_WORDS>;

  void read_head();
  void make_room(u64 rows, u64 text_bytes);

  const CompiledStage& stage_;
  Channel& channel_;
  u64 description_;
  u64 entry_bytes_;
  std::unique_ptr<Memory> memory_;
  u64 entry_room_ = 0;
  u64 byte_room_ = 0;
  // Its counts assume that every row since it was last read made a group.
  Head head_{1};
  u64 next_position_ = 0;
};

}  // namespace graphynx::gpu
