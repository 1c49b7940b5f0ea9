#include "backends/gpu/group_merger.hpp"

#include "base/errors.hpp"
#include "base/threads.hpp"

namespace graphynx::gpu {
namespace {

// Workers take turns to merge on the device. Fewer groups than this are on the host sooner.
constexpr u64 many_groups = 30'000;
// Of entries and text. A table may have several times as much room.
constexpr u64 most_merged_bytes = u64{4} << 30;
constexpr u64 most_worker_bytes = u64{64} << 20;
// Of the entries that become one chunk.
constexpr u64 part_bytes = u64{1} << 20;

}  // namespace

GroupMerger::GroupMerger(Gpu& gpu, const CompiledStage& stage, const StageSetup& setup)
    : gpu_(gpu),
      stage_(stage),
      threads_(setup.threads),
      is_traced_(setup.trace),
      merged_bytes_(std::min<u64>(setup.memory_bytes / 2, most_merged_bytes)),
      worker_bytes_(std::min(merged_bytes_ / setup.threads, most_worker_bytes)),
      on_host_(stage.program, setup) {}

void GroupMerger::merge_on_device(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results) {
  DeviceGroups& merged = on_device_.try_emplace(output, stage_, output).first->second;
  const bool has_room = merged.merge(channel, groups);
  if (has_room && merged.bytes() <= merged_bytes_) return;
  if (!has_room) groups.send(channel, groups.download_text(channel), 0, 1, on_host_[output]);
  send_to_host(output, merged, results);
  const Stage& stage = *stage_.program.stage;
  results.note(stage.node(stage.outputs[output].node).label.name + ": its groups outgrew their share of " +
               stage.device + ", and were moved to the host");
}

void GroupMerger::add(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results) {
  if (const u64 count = groups.settle(channel); count != 0) {
    std::unique_lock lock(mutex_);
    if (count >= many_groups || 2 * groups.bytes() > worker_bytes_ || on_device_.contains(output)) {
      merge_on_device(channel, output, groups, results);
    } else {
      lock.unlock();
      groups.send(channel, groups.download_text(channel), 0, 1, on_host_[output]);
    }
  }
  groups.give_back(channel);
}

void GroupMerger::relieve(Channel& channel, std::size_t output, DeviceGroups& groups, Results& results) {
  if (groups.bytes() > worker_bytes_ && groups.settle(channel) != 0 && 2 * groups.bytes() > worker_bytes_)
    add(channel, output, groups, results);
}

void GroupMerger::bring_back(DeviceGroups& groups, Results& results,
                             const std::function<void(unsigned, Channel&, const LargeVector<u8>&)>& work) {
  if (groups.count() == 0) return;
  std::vector<Gpu::Lease> channels(threads_);
  for (Gpu::Lease& channel : channels) channel = gpu_.lease_channel(is_traced_);
  const LargeVector<u8> text = groups.download_text(*channels[0]);
  on_threads(threads_, [&](unsigned thread) { work(thread, *channels[thread], text); });
  groups.give_back(*channels[0]);
  for (const Gpu::Lease& channel : channels) channel->report(results);
}

void GroupMerger::send_to_host(std::size_t output, DeviceGroups& groups, Results& results) {
  bring_back(groups, results, [&](unsigned thread, Channel& channel, const LargeVector<u8>& text) {
    groups.send(channel, text, thread, threads_, on_host_[output]);
  });
}

// Returns false if the device has no room to sort them.
bool GroupMerger::emit_in_order(std::size_t output, DeviceGroups& groups, Results& results) {
  std::optional<SortedKeys> order;
  try {
    order = groups.sort(*gpu_.lease_channel());
  } catch (const DeviceFull&) {
    return false;
  }
  const u64 count = groups.count();
  const u64 step = part_bytes / sizeof(u64) / stage_.program.groups.at(output).stride() + 1;
  const u64 parts = (count + step - 1) / step;
  std::vector<std::exception_ptr> failures(parts);
  std::atomic<u64> next = 0;
  bring_back(groups, results, [&](unsigned /*thread*/, Channel& channel, const LargeVector<u8>& text) {
    for (u64 part = next++; part < parts; part = next++) {
      try {
        on_host_.add_result(output, part,
                            groups.tabulate(channel, text, *order, part * step, std::min(step, count - part * step)));
      } catch (const DataError&) {
        failures[part] = std::current_exception();
      }
    }
  });
  rethrow_first(failures);
  return true;
}

void GroupMerger::emit(Results& results) {
  for (auto& [output, groups] : on_device_) {
    if (!on_host_.is_needed_for(output) && emit_in_order(output, groups, results)) {
      on_host_.leave_out(output);
    } else {
      send_to_host(output, groups, results);
    }
  }
  on_host_.emit(results);
}

}  // namespace graphynx::gpu
