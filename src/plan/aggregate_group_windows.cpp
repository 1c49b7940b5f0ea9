#include <algorithm>
#include <map>

#include "graph/frozen_windows.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

class GroupWindowAggregator {
 public:
  explicit GroupWindowAggregator(TypedGraph& graph) : graph_(graph) {}

  void run() && {
    std::vector<NodeId> moved_to;
    for (Node& node : std::exchange(graph_.nodes, {})) {
      for (NodeId& input : node.inputs) input = moved_to[input];
      if (auto* window = std::get_if<Window>(&node.operation)) split(node, *window);
      moved_to.push_back(add(std::move(node)));
    }
  }

 private:
  NodeId add(Node node) {
    graph_.nodes.push_back(std::move(node));
    return static_cast<NodeId>(graph_.nodes.size() - 1);
  }

  NodeId add_helper(const Node& window, Node::Operation operation, std::vector<NodeId> inputs) {
    const bool is_aside = !std::holds_alternative<Join>(operation);
    Node node{std::move(operation), std::move(inputs), window.label, true, window.step, is_aside};
    node.origin =
        node.as<Aggregate>() != nullptr ? new_column({"(origin)", TensorType::column(DType::u64)}) : window.origin;
    node.device = window.device;
    return add(std::move(node));
  }

  ColumnId new_column(ColumnInfo info) {
    graph_.columns.push_back(std::move(info));
    return static_cast<ColumnId>(graph_.columns.size() - 1);
  }

  // `groups` is an aggregate or quantiles, with no keys yet. Its measures have the columns of the window's functions,
  // which the join takes over.
  template <class Groups>
  void add_lookup(Node& node, Groups groups, std::span<const ExprPtr> keys, NodeId source) {
    Join join{.left_keys = {}, .right_keys = {}, .payload = {}, .how = JoinKind::left, .nulls_match = true};
    for (const ExprPtr& key : keys) {
      groups.keys.push_back({new_column(graph_.columns[key->column]), key});
      join.left_keys.push_back(key);
      join.right_keys.push_back(groups.keys.back().column);
    }
    for (auto& measure : groups.measures) {
      ColumnInfo info = graph_.columns[measure.column];
      // The name is for the message of a sum that does not fit.
      if (measure.reduction == Reduction::sum) info.name = "a sum over the window";
      measure.column = join.payload.emplace_back(new_column(std::move(info)), measure.column).right;
    }
    const NodeId side = add_helper(node, std::move(groups), {source});
    node.inputs[0] = add_helper(node, std::move(join), {node.inputs[0], side});
  }

  // The lookups go before the node, which keeps the other functions.
  void split(Node& node, Window& window) {
    Aggregate aggregate;
    std::map<ColumnId, Quantiles> quantiles;
    std::vector<Window::Function> others;
    for (const Window::Function& function : window.functions) {
      if (!takes_whole_group(function) || (is_pick(function.reduction) && window.keys.size() > window.partition_keys)) {
        others.push_back(function);
      } else if (is_quantile(function.reduction)) {
        Quantiles& groups = quantiles[function.value->column];
        groups.value = function.value;
        groups.measures.push_back({function.column, function.reduction, function.fraction});
      } else {
        aggregate.measures.push_back({function.column, function.value, function.reduction, function.skips_nulls});
      }
    }
    if (others.size() == window.functions.size()) return;

    std::vector<ExprPtr> keys;
    for (const Sort::Key& key : std::span(window.keys).first(window.partition_keys)) keys.push_back(key.column);
    if (keys.empty()) {
      const ColumnId one_key = new_column({"(all rows)", TensorType::column(DType::boolean)});
      node.inputs[0] = add_helper(node, Project{{{one_key, make_literal(DType::boolean, Scalar{})}}}, node.inputs);
      graph_.nodes.back().is_aside = false;
      keys.push_back(graph_.reference(one_key));
    }
    const NodeId source = node.inputs[0];
    if (!aggregate.measures.empty()) add_lookup(node, std::move(aggregate), keys, source);
    for (auto& [value, groups] : quantiles) add_lookup(node, std::move(groups), keys, source);
    window.functions = std::move(others);
    if (window.functions.empty()) node.operation = Project{};
  }

  TypedGraph& graph_;
};

}  // namespace

void aggregate_group_windows(TypedGraph& graph) {
  if (std::ranges::any_of(graph.nodes, [](const Node& node) { return node.as<Window>() != nullptr; }))
    GroupWindowAggregator(graph).run();
}

}  // namespace graphynx
