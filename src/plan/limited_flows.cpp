#include "plan/limited_flows.hpp"

#include <algorithm>

#include "plan/passes.hpp"

namespace graphynx {
namespace {

using Readers = std::vector<std::vector<NodeId>>;

// Empty unless the node is a limit.
std::optional<u64> rows_needed_by(const Node& node) {
  const auto* slice = node.as<Slice>();
  u64 needed = 0;
  if (slice == nullptr || slice->seed || __builtin_add_overflow(slice->offset, *slice->rows, &needed)) return {};
  return needed;
}

// Empty unless each row of the node goes to a limit, and nowhere else.
std::optional<u64> rows_needed_after(const TypedGraph& graph, const Readers& readers, NodeId at) {
  while (readers[at].size() == 1) {
    const Node& reader = graph.nodes[at = readers[at][0]];
    if (reader.as<Project>() == nullptr || can_fault(reader)) return rows_needed_by(reader);
  }
  return {};
}

// `max_rejected` is a share of all the rows that its step depends on.
bool has_its_rejects_judged(const TypedGraph& graph, NodeId start) {
  std::vector<bool> depends(graph.nodes.size());
  depends[start] = true;
  for (NodeId id = start + 1; id < graph.nodes.size(); ++id) {
    depends[id] = std::ranges::any_of(graph.nodes[id].inputs, [&](NodeId input) { return depends[input]; });
    const auto* expect = graph.nodes[id].as<Expect>();
    if (depends[id] && expect != nullptr && expect->max_rejected) return true;
  }
  return false;
}

void add_streaming_step(const Node& node, LimitedFlow& flow) {
  const auto* join = node.as<Join>();
  const bool repeats_rows =
      node.as<Explode>() != nullptr ||
      (join != nullptr && !join->many_to_one && join->how != JoinKind::semi && join->how != JoinKind::anti);
  flow.may_add_rows = flow.may_add_rows || repeats_rows;
  flow.may_drop_rows = flow.may_drop_rows || repeats_rows || join != nullptr || node.as<Filter>() != nullptr;
}

}  // namespace

std::optional<LimitedFlow> limited_flow_from(const TypedGraph& graph, NodeId start) {
  const Readers readers = readers_of(graph);
  LimitedFlow flow;
  for (std::vector<NodeId> open{start}; !open.empty();) {
    const NodeId at = open.back();
    open.pop_back();
    // A write ends here, or an `expect` whose rows nothing uses.
    if (readers[at].empty()) return {};
    for (const NodeId id : readers[at]) {
      const Node& node = graph.nodes[id];
      if (std::ranges::count(node.inputs, at) != 1) return {};
      const std::optional<u64> rows =
          node.as<Concat>() != nullptr ? rows_needed_after(graph, readers, id) : rows_needed_by(node);
      if (rows) {
        flow.ends.push_back(
            {id, static_cast<std::size_t>(std::ranges::find(node.inputs, at) - node.inputs.begin()), *rows});
        continue;
      }
      if (node.inputs[0] != at || node.is_blocking() || node.as<Aggregate>() != nullptr) return {};
      add_streaming_step(node, flow);
      open.push_back(id);
    }
  }
  return has_its_rejects_judged(graph, start) ? std::nullopt : std::optional(std::move(flow));
}

}  // namespace graphynx
