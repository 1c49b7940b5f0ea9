#include "plan/passes.hpp"

#include "base/errors.hpp"
#include "plan/stage.hpp"

namespace graphynx {

std::vector<std::vector<NodeId>> readers_of(const TypedGraph& graph) {
  std::vector<std::vector<NodeId>> readers(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    for (const NodeId input : graph.nodes[id].inputs) readers[input].push_back(id);
  }
  return readers;
}

std::vector<ExprPtr> conditions_after(const TypedGraph& graph, const std::vector<std::vector<NodeId>>& readers,
                                      NodeId at) {
  std::vector<ExprPtr> conditions;
  while (readers[at].size() == 1) {
    const Node& node = graph.nodes[at = readers[at][0]];
    if ((node.as<Filter>() == nullptr && node.as<Project>() == nullptr) || can_fault(node)) break;
    if (const auto* filter = node.as<Filter>()) conditions.push_back(filter->condition);
  }
  return conditions;
}

void reorder_nodes(TypedGraph& graph, const std::vector<NodeId>& order) {
  std::vector<NodeId> moved_to(graph.nodes.size());
  for (NodeId place = 0; place < order.size(); ++place) moved_to[order[place]] = place;
  std::vector<Node> nodes;
  nodes.reserve(order.size());
  for (const NodeId id : order) {
    for (NodeId& input : nodes.emplace_back(std::move(graph.nodes[id])).inputs) input = moved_to[input];
  }
  graph.nodes = std::move(nodes);
}

void verify(const TypedGraph& graph, std::string_view pass) {
  std::vector<bool> is_defined(graph.columns.size());
  bool holds = true;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    for (const NodeId input : node.inputs) holds = holds && input < id;
    for (const ColumnId column : defined_columns(node)) is_defined[column] = true;
    for_each_expression(node, [&](const ExprPtr& expr) {
      for_each_column(*expr, [&](const Expr& used) { holds = holds && is_defined[used.column]; });
    });
    is_defined[node.origin] = true;
    if (!holds) broken_invariant(std::string(pass) + " broke " + node.label.describe());
  }
}

void spread_variation(TypedGraph& graph) {
  for (Node& node : graph.nodes) {
    for (const NodeId input : node.inputs) node.varies = node.varies || graph.nodes[input].varies;
  }
}

void walk_needs(TypedGraph& graph, const std::function<void(NodeId, const ColumnSet&)>& after,
                const std::function<void(NodeId, const ColumnSet&)>& before) {
  std::vector<ColumnSet> needs(graph.nodes.size());
  for (auto id = static_cast<NodeId>(needs.size()); id-- > 0;) {
    Node& node = graph.nodes[id];
    ColumnSet needed = std::move(needs[id]);
    after(id, needed);
    if (node.inputs.empty()) continue;
    if (node.traits().rows == NodeTraits::Rows::grouped) needed.clear();
    for_each_taken_column(node, [&](std::size_t input, ColumnId column) {
      (input == 0 ? needed : needs[node.inputs[input]]).insert(column);
    });
    for_each_expression(node, [&](const ExprPtr& expr) {
      for_each_column(*expr, [&](const Expr& used) { needed.insert(used.column); });
    });
    for (const ColumnId column : defined_columns(node)) needed.erase(column);
    if (can_fault(node)) needed.insert(graph.nodes[node.inputs[0]].origin);
    before(id, needed);

    ColumnSet& of_input = needs[node.inputs[0]];
    if (of_input.size() < needed.size()) of_input.swap(needed);
    of_input.merge(needed);
  }
}

}  // namespace graphynx
