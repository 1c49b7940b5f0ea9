#include "plan/passes.hpp"

namespace graphynx {

void limit_sorts(TypedGraph& graph) {
  const std::vector<std::vector<NodeId>> readers = readers_of(graph);
  for (const Node& node : graph.nodes) {
    const auto* slice = node.as<Slice>();
    u64 needed = 0;
    if (slice == nullptr || slice->seed || __builtin_add_overflow(slice->offset, *slice->rows, &needed)) continue;
    for (NodeId at = node.inputs[0]; readers[at].size() == 1; at = graph.nodes[at].inputs[0]) {
      if (auto* sort = std::get_if<Sort>(&graph.nodes[at].operation)) sort->limit = needed;
      if (graph.nodes[at].as<Project>() == nullptr || can_fault(graph.nodes[at])) break;
    }
  }
}

}  // namespace graphynx
