#pragma once

#include "backends/gpu/key_sort.hpp"
#include "backends/gpu/transfers.hpp"
#include "backends/stage_groups.hpp"

namespace graphynx::gpu {

// Groups of one aggregate, on the device. One channel at a time may change them.
class DeviceGroups {
 public:
  DeviceGroups(const CompiledStage& stage, std::size_t output);

  // Only queues the work. The channel must be waited for between calls.
  void add(Channel& channel, const ScannedSlab& rows, u64 sequence);
  // Waits for that, and returns how many groups there are.
  u64 settle(Channel& channel);

  // These take groups that are settled, and leave them so.
  // Returns false, having changed nothing, if the device has no room.
  bool merge(Channel& channel, const DeviceGroups& others);
  LargeVector<u8> download_text(Channel& channel) const;
  // Sends one of some even shares of the groups to the host.
  void send(Channel& channel, const LargeVector<u8>& text, u64 share, u64 shares, Aggregation& to) const;
  // The groups in order of first appearance, as keys for `tabulate`.
  SortedKeys sort(Channel& channel) const;
  // The aggregate's output for `count` of them.
  Chunk tabulate(Channel& channel, const LargeVector<u8>& text, const SortedKeys& order, u64 first, u64 count) const;
  u64 count() const { return head_[GX_GROUPS_ENTRY_COUNT] - 1; }
  // After this there are none.
  void give_back(Channel& channel);
  // At most, until they are settled.
  u64 bytes() const { return head_[GX_GROUPS_ENTRY_COUNT] * entry_bytes_ + head_[GX_GROUPS_BYTES_USED]; }

 private:
  using Head = std::array<u64, GX_GROUPS_HEAD_WORDS>;

  bool has_room(u64 entries, u64 text_bytes) const;
  bool grow(Channel& channel, u64 more_entries, u64 more_bytes, bool may_fail);

  const CompiledStage& stage_;
  std::size_t output_;
  u64 description_;
  u64 entry_bytes_;
  std::unique_ptr<Memory> memory_;
  u64 entry_room_ = 0;
  u64 byte_room_ = 0;
  // Until it is settled, its counts assume that every row made a group.
  Head head_{1};
  // The true head, on its way since the last `add`.
  const char* coming_head_ = nullptr;
  u64 next_position_ = 0;
};

}  // namespace graphynx::gpu
