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

  // The aggregate or the quantiles, and the join that finds each row's group among them.
  template <class Grouping>
  struct Lookup {
    Grouping groups;
    Join join{.left_keys = {}, .right_keys = {}, .payload = {}, .how = JoinKind::left, .nulls_match = true};
  };

  ColumnId add_payload(Join& join, const Window::Function& function) {
    ColumnInfo info = graph_.columns[function.column];
    // The name is for the message of a sum that does not fit.
    if (function.reduction == Reduction::sum) info.name = "a sum over the window";
    return join.payload.emplace_back(new_column(std::move(info)), function.column).right;
  }

  template <class Grouping>
  void add_lookup(Node& node, Lookup<Grouping> lookup, std::span<const ExprPtr> keys, NodeId source) {
    for (const ExprPtr& key : keys) {
      lookup.groups.keys.push_back({new_column(graph_.columns[key->column]), key});
      lookup.join.left_keys.push_back(key);
      lookup.join.right_keys.push_back(lookup.groups.keys.back().column);
    }
    const NodeId groups = add_helper(node, std::move(lookup.groups), {source});
    node.inputs[0] = add_helper(node, std::move(lookup.join), {node.inputs[0], groups});
  }

  // The lookups go before the node, which keeps the other functions.
  void split(Node& node, Window& window) {
    Lookup<Aggregate> aggregate;
    std::map<ColumnId, Lookup<Quantiles>> quantiles;
    std::vector<Window::Function> others;
    for (const Window::Function& function : window.functions) {
      if (!takes_whole_group(function) || (is_pick(function.reduction) && window.keys.size() > window.partition_keys)) {
        others.push_back(function);
      } else if (is_quantile(function.reduction)) {
        auto& [groups, join] = quantiles[function.value->column];
        groups.value = function.value;
        groups.measures.push_back({add_payload(join, function), function.reduction, function.fraction});
      } else {
        aggregate.groups.measures.push_back(
            {add_payload(aggregate.join, function), function.value, function.reduction, function.skips_nulls});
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
    if (!aggregate.groups.measures.empty()) add_lookup(node, std::move(aggregate), keys, source);
    for (auto& [value, lookup] : quantiles) add_lookup(node, std::move(lookup), keys, source);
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
