#include <algorithm>

#include "graph/node_kind.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

void drop_unwritten_flows(TypedGraph& graph) {
  std::vector<bool> is_needed(graph.nodes.size());
  std::vector<NodeId> kept;
  for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
    if (!is_needed[id] && !graph.nodes[id].is_sink()) continue;
    kept.push_back(id);
    for (const NodeId input : graph.nodes[id].inputs) is_needed[input] = true;
  }
  std::ranges::reverse(kept);
  reorder_nodes(graph, kept);
}

void trim(Node& node, const ColumnSet& needed) {
  bool has_work = true;
  in_step(node.label, [&] {
    has_work =
        with_kind(node, [&](const auto& kind, auto& own) { return kind.trim == nullptr || kind.trim(own, needed); });
  });
  if (!has_work) node.operation = Project{};
}

}  // namespace

void prune_columns(TypedGraph& graph) {
  drop_unwritten_flows(graph);
  walk_needs(
      graph, [&](NodeId id, const ColumnSet& needed) { trim(graph.nodes[id], needed); },
      [](NodeId, const ColumnSet&) {});
}

}  // namespace graphynx
