#include "backends/stage_groups.hpp"

#include "operators/aggregate/group_exchange.hpp"
#include "plan/stage_context.hpp"

namespace graphynx {

AggregateSetup aggregate_of(const Program& program, std::size_t output) {
  const Stage& stage = *program.stage;
  return {*stage.graph, stage.node(stage.outputs[output].node), program.groups.at(output)};
}

StageGroups::StageGroups(const Program& program, const StageSetup& setup)
    : stage_(*program.stage),
      exchange_(setup.exchange),
      stores_(setup.context->results),
      spilled_by_last_step_(setup.context->resources.spilled) {
  for (const auto& [output, layout] : program.groups)
    aggregations_.try_emplace(output, aggregate_of(program, output), setup.context->resources, program.groups.size());
}

void StageGroups::emit(Results& results) {
  for (; !aggregations_.empty(); aggregations_.erase(aggregations_.begin())) {
    const std::size_t output = aggregations_.begin()->first;
    Aggregation& groups = aggregations_.begin()->second;
    const NodeId node = stage_.outputs[output].node;
    if (exchange_ == nullptr || exchange_->trade(node, groups))
      groups.emit([&](u64 number, Chunk rows) { add_result(output, number, std::move(rows)); });
    if (node == stage_.nodes.back()) {
      *spilled_by_last_step_ += groups.spilled_bytes();
    } else if (groups.spilled_bytes() != 0) {
      results.note(spill_note(stage_.node(node).label.name, groups.spilled_bytes()));
    }
  }
}

}  // namespace graphynx
