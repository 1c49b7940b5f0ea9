#include "runtime/join_budget.hpp"

#include "operators/join/partitioned_join.hpp"
#include "plan/split_phase.hpp"
#include "runtime/batch_sizes.hpp"
#include "runtime/phase_run.hpp"

namespace graphynx {
namespace {

// A larger table is not sent to a GPU.
constexpr u64 most_device_bytes = u64{8} << 30;

// Other right sides can as well wait on disk, if that makes room for the table.
bool make_room(RunState& run, u64 bytes, std::size_t reserved) {
  std::size_t waiting = 0;
  for (const auto& [join, side] : run.join_sides) waiting += side->held_bytes();
  const std::size_t available = run.memory.available();
  // What is available never falls to nothing, so the tables of one phase are also counted together.
  if (bytes <= available && reserved + bytes <= run.plan.memory_bytes / 4 * 3) return true;
  if (bytes > available + waiting || waiting == 0) return false;
  for (const auto& [join, side] : run.join_sides) side->evict(run.threads);
  return make_room(run, bytes, reserved);
}

}  // namespace

std::optional<NodeId> reserve_join_tables(RunState& run, const Phase& phase, Reservation& room) {
  // A table that serves many runs is in memory already.
  if (run.links.fixed != nullptr) return {};
  for (const Stage& stage : phase.stages) {
    for (const NodeId id : stage.nodes) {
      const Join* const join = stage.node(id).as<Join>();
      if (join == nullptr) continue;
      RowStore& side = *run.join_sides.at(id);
      side.seal();
      const u64 bytes = LookupTable::bytes_for(side.shape(), join->right_keys.size(), side.rows(), side.bytes());
      const bool suits_device = stage.device == run.plan.devices.host || bytes <= most_device_bytes;
      if (side.rows() > LookupTable::most_rows || !suits_device || !make_room(run, bytes, room.bytes())) {
        room.release(room.bytes());
        return id;
      }
      room.hold(bytes);
    }
  }
  return {};
}

void run_with_partitioned_join(RunState& run, const Phase& phase, std::size_t index, NodeId join) {
  const SplitPhase split = split_at_join(run.plan, phase, join);
  const Node& node = run.plan.graph.nodes[join];
  const SinkSetup setup = sink_setup(run.plan.graph, node, split.after.entry.columns,
                                     run.resources_for(join, batch_bytes_for(run, split.after)));
  run.sinks[join] = make_partitioned_join(setup, run.join_sides.at(join));
  if (node.device != run.plan.devices.host)
    run.counts.notes.insert(node.label.name + ": its right side is too large for one table, so the host joined it");
  // The scan of the left side looks at the range of the right side's keys.
  run_phase(run, split.before, index);
  run.join_sides.erase(join);
  run_phase(run, split.after, index);
}

}  // namespace graphynx
