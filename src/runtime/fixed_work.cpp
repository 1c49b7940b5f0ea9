#include "runtime/fixed_work.hpp"

#include <algorithm>

#include "runtime/committer.hpp"
#include "runtime/executor.hpp"
#include "runtime/phase_run.hpp"
#include "runtime/run_report.hpp"

namespace graphynx {

bool varies(const TypedGraph& graph, const Phase& phase) {
  return graph.nodes[phase.entry.node].varies ||
         std::ranges::any_of(phase.stages, [](const Stage& stage) { return stage.node(stage.nodes[0]).varies; });
}

FixedWork::FixedWork(const PhysicalPlan& plan, const RunOptions& options, Use use) {
  using Kind = Port::Target::Kind;
  const std::vector<Node>& nodes = plan.graph.nodes;
  RunLinks links{.keeps_resident = use == Use::resident_requests};
  links.makes_file = [&](NodeId id) { return use != Use::parts && nodes[id].as<Read>() != nullptr; };
  if (use == Use::parts) links.divert_rejects = [](const Rejects&) {};
  links.keeps_rows = true;
  links.is_diverted = [&](const Port::Target& target) {
    if (target.kind == Kind::write || target.kind == Kind::join_side) return target.kind == Kind::write;
    return target.kind == Kind::phase ? varies(plan.graph, plan.phases[target.index]) : nodes[target.index].varies;
  };
  links.divert = [&](Delivery::Parcel& part) {
    if (part.target.kind != Kind::write) parts_.push_back(std::move(part));
  };
  Tables no_rows;
  for (const Node& node : nodes) {
    const Input* input = node.as<Input>();
    if (input == nullptr) continue;
    Table& table = no_rows[input->name];
    for (const Field& field : input->schema) table.columns.emplace_back(field.type.dtype, field.type.row_width());
  }
  RunState run(plan, options, no_rows, std::move(links));
  prepare(run);
  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
    if (!varies(plan.graph, plan.phases[phase])) run_phase(run, phase);
  }
  std::erase_if(run.join_sides, [&](const auto& side) { return nodes[nodes[side.first].inputs[1]].varies; });
  for (const auto& [join, side] : run.join_sides) {
    if (use != Use::parts || !side->has_spilled()) continue;
    throw DataError(nodes[join].label.describe() + ": its right side does not fit in the memory of one worker",
                    "raise `memory_limit`, or run the job in one process, where a join can use the disk");
  }
  if (use != Use::parts) start_stages(run);
  run.bad_rows.publish_files();
  notes_ = early_notes(plan.graph);
  notes_.insert(notes_.end(), run.counts.notes.begin(), run.counts.notes.end());
  rows_out_ = std::move(run.rows_out);
  // The run's stores go with its budget.
  for (const auto& [join, side] : run.join_sides) {
    side->seal();
    const std::shared_ptr<RowStore> kept = sides_[join] = std::make_shared<RowStore>(side->shape(), SpillSettings{});
    for (std::size_t part = 0; part < side->size(); ++part) kept->add({part}, side->take(part));
    kept->seal();
  }
}

void FixedWork::start_stages(RunState& run) {
  // Each request has one thread.
  run.threads = 1;
  for (const Phase& phase : run.plan.phases) {
    for (std::size_t index = 0; index < phase.stages.size() && varies(run.plan.graph, phase); ++index) {
      const Stage& stage = phase.stages[index];
      const auto is_for_one_run = [&](NodeId id) {
        return stage.node(id).as<Aggregate>() != nullptr ||
               (stage.node(id).as<Join>() != nullptr && !run.join_sides.contains(id));
      };
      if (std::ranges::none_of(stage.nodes, is_for_one_run)) stages_[&stage] = start_in(run, phase, index);
    }
  }
}

void FixedWork::replay(RunState& run) const {
  const std::vector<Node>& nodes = run.plan.graph.nodes;
  for (std::size_t counter = 0; counter < rows_out_.size(); ++counter) {
    if (!nodes[counter % nodes.size()].varies) run.rows_out[counter] = rows_out_[counter];
  }
  for (const Delivery::Parcel& part : parts_) apply_part(run, part);
}

std::shared_ptr<const RowStore> FixedWork::side_of(NodeId join) const {
  const auto found = sides_.find(join);
  return found != sides_.end() ? found->second : nullptr;
}

std::shared_ptr<RunningStage> FixedWork::started(const Stage& stage) const {
  const auto found = stages_.find(&stage);
  return found != stages_.end() ? found->second : nullptr;
}

}  // namespace graphynx
