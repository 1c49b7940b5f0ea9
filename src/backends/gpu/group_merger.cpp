#include "backends/gpu/group_merger.hpp"

#include "core/threads.hpp"

namespace graphynx::gpu {
namespace {

// Workers take turns to merge on the device. Fewer groups than this are on the host sooner.
constexpr u64 many_groups = 30'000;
// Of all workers together. Their tables may have several times as much room.
constexpr u64 most_device_bytes = u64{4} << 30;

}  // namespace

GroupMerger::GroupMerger(Gpu& gpu, const CompiledStage& stage, const StageSetup& setup)
    : gpu_(gpu),
      stage_(stage),
      threads_(setup.threads),
      is_traced_(setup.trace),
      worker_bytes_(std::min<u64>(setup.memory_bytes, most_device_bytes) / setup.threads),
      on_host_(stage.program, setup) {}

void GroupMerger::add(Channel& channel, std::size_t output, DeviceGroups& groups) {
  const u64 count = groups.settle(channel);
  if (count >= many_groups && threads_ > 1) {
    const std::scoped_lock lock(mutex_);
    on_device_.try_emplace(output, stage_, output).first->second.merge(channel, groups);
  } else if (count != 0) {
    groups.send(channel, groups.download_text(channel), 0, 1, on_host_[output]);
  }
  groups.give_back(channel);
}

void GroupMerger::relieve(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results) {
  if (groups.bytes() <= worker_bytes_ || groups.settle(channel) == 0 || 2 * groups.bytes() <= worker_bytes_) return;
  groups.send(channel, groups.download_text(channel), 0, 1, on_host_[output]);
  groups.give_back(channel);
  const Stage& stage = *stage_.program.stage;
  results.note(stage.node(stage.outputs[output].node).label.name + ": its groups outgrew their share of " +
               stage.device + ", and were moved to the host");
}

void GroupMerger::send_to_host(DeviceGroups& groups, SharedGroups& to, Results& results) {
  std::vector<Gpu::Lease> channels(threads_);
  for (Gpu::Lease& channel : channels) channel = gpu_.lease_channel(is_traced_);
  const LargeVector<u8> text = groups.download_text(*channels[0]);
  on_threads(threads_, [&](unsigned thread) { groups.send(*channels[thread], text, thread, threads_, to); });
  groups.give_back(*channels[0]);
  for (const Gpu::Lease& channel : channels) channel->report(results);
}

void GroupMerger::emit(Results& results) {
  for (auto& [output, groups] : on_device_) send_to_host(groups, on_host_[output], results);
  on_host_.emit(results);
}

}  // namespace graphynx::gpu
