#include <algorithm>
#include <list>
#include <utility>

#include "plan/passes.hpp"

namespace graphynx {
namespace {

// Keeps planning linear. A filter that is further from its columns than this has already gained the most.
constexpr int most_steps_passed = 64;

bool is_worth_passing(const Node& node) {
  return node.as<Project>() == nullptr || !node.as<Project>()->definitions.empty();
}

// A step that can fault must see every row that it would have seen, so no filter passes one.
bool may_pass(const Node& node, const ColumnSet& used) {
  if (!node.traits().commutes_with_filters || node.as<Filter>() != nullptr) return false;
  return std::ranges::none_of(defined_columns(node), [&](ColumnId column) { return used.contains(column); }) &&
         !can_fault(node);
}

}  // namespace

void push_filters(TypedGraph& graph) {
  std::vector<Node>& nodes = graph.nodes;
  std::vector<std::vector<NodeId>> readers = readers_of(graph);
  std::list<NodeId> order;
  std::vector<std::list<NodeId>::iterator> places;

  for (NodeId id = 0; id < nodes.size(); ++id) {
    places.push_back(order.insert(order.end(), id));
    Node& filter = nodes[id];
    if (filter.as<Filter>() == nullptr || can_fault(filter)) continue;
    ColumnSet used;
    for_each_column(*filter.as<Filter>()->condition, [&](const Expr& column) { used.insert(column.column); });

    std::optional<NodeId> target;
    NodeId above = filter.inputs[0];
    for (int passed = 0; passed < most_steps_passed && readers[above].size() == 1 && may_pass(nodes[above], used);
         ++passed) {
      if (is_worth_passing(nodes[above])) target = above;
      above = nodes[above].inputs[0];
    }
    if (!target) continue;

    const NodeId old_input = filter.inputs[0];
    for (const NodeId reader : readers[id]) std::ranges::replace(nodes[reader].inputs, id, old_input);
    readers[old_input] = std::exchange(readers[id], {*target});
    filter.inputs[0] = std::exchange(nodes[*target].inputs[0], id);
    *std::ranges::find(readers[filter.inputs[0]], *target) = id;
    filter.remark = "moved before " + nodes[*target].label.name;
    order.splice(places[*target], order, places[id]);
  }
  reorder_nodes(graph, {order.begin(), order.end()});
}

}  // namespace graphynx
