#include "runtime/row_demand.hpp"

#include <algorithm>

namespace graphynx {
namespace {

u64 rows_for(const LimitedFlow::End& end, const Delivery& delivery) {
  u64 rows = 0;
  for (const Delivery::Parcel& part : delivery.parts)
    rows += part.target.index == end.node && part.target.input == end.input ? part.rows.rows : 0;
  return rows;
}

}  // namespace

std::optional<RowDemand> RowDemand::of(const RunState& run, const Phase& phase) {
  const TypedGraph& graph = run.plan.graph;
  // One part of a divided job cannot know how many rows the parts before it give. Rows that have waited
  // in a buffer have other readers, in an earlier phase.
  bool needs_all = run.links.portion.has_value() || phase.feed == Phase::Feed::buffer;
  for_each_target(phase, [&](const Port::Target& target) {
    const Node* sink = target.kind == Port::Target::Kind::sink ? &graph.nodes[target.index] : nullptr;
    const bool may_fill = sink != nullptr && (sink->as<Slice>() != nullptr || sink->as<Concat>() != nullptr);
    needs_all = needs_all || (!may_fill && target.kind != Port::Target::Kind::stage);
  });
  std::optional<LimitedFlow> flow = needs_all ? std::nullopt : limited_flow_from(graph, phase.entry.node);
  if (!flow) return {};
  for (LimitedFlow::End& end : flow->ends) {
    for (const NodeId earlier : std::span(graph.nodes[end.node].inputs).first(end.input))
      end.rows -= std::min(end.rows, run.rows_out[earlier]);
  }
  return RowDemand(*std::move(flow));
}

u64 RowDemand::rows_left() const { return std::ranges::max(flow_.ends, {}, &LimitedFlow::End::rows).rows; }

bool RowDemand::is_met_by(const Delivery& delivery) const {
  return std::ranges::all_of(flow_.ends,
                             [&](const LimitedFlow::End& end) { return rows_for(end, delivery) >= end.rows; });
}

void RowDemand::count(const Delivery& delivery) {
  for (LimitedFlow::End& end : flow_.ends) end.rows -= std::min(end.rows, rows_for(end, delivery));
}

}  // namespace graphynx
