#include <algorithm>
#include <ranges>

#include "plan/passes.hpp"

namespace graphynx {
namespace {

// Keeps planning linear.
constexpr std::size_t most_steps_between = 64;

ColumnSet partition_of(const Window& window) {
  ColumnSet keys;
  for (const Sort::Key& key : std::span(window.keys).first(window.partition_keys)) keys.insert(key.column->column);
  return keys;
}

void add_columns_of(const ExprPtr& value, ColumnSet& columns) {
  for_each_column(*value, [&](const Expr& used) { columns.insert(used.column); });
}

// Takes the definitions that a node needs out of the steps before it, which are listed from last to first. Empty, with
// nothing taken, if one of them needs a column of `first`.
std::optional<Project> take_definitions(TypedGraph& graph, const Node& node, std::span<const NodeId> between,
                                        const Node& first) {
  ColumnSet needed;
  ColumnSet needed_by_definitions;
  for_each_expression(node, [&](const ExprPtr& value) { add_columns_of(value, needed); });
  const auto is_needed = [&](const Definition& each) {
    return needed.contains(each.column) || needed_by_definitions.contains(each.column);
  };
  Project taken;
  for (const NodeId id : between) {
    for (const Definition& each : std::views::reverse(graph.nodes[id].as<Project>()->definitions)) {
      if (is_needed(each)) add_columns_of(taken.definitions.emplace_back(each).value, needed_by_definitions);
    }
  }
  if (std::ranges::any_of(defined_columns(first), [&](ColumnId id) { return needed_by_definitions.contains(id); }))
    return {};
  for (const NodeId id : between) std::erase_if(std::get<Project>(graph.nodes[id].operation).definitions, is_needed);
  std::ranges::reverse(taken.definitions);
  return taken;
}

void link(Node& first, Node& later) {
  auto& chain = std::get<Window>(first.operation);
  const Window& window = *later.as<Window>();
  chain.links.push_back({chain.keys.size(), chain.functions.size(), later.label});
  const std::span order = std::span(window.keys).subspan(window.partition_keys);
  chain.keys.insert(chain.keys.end(), order.begin(), order.end());
  chain.functions.insert(chain.functions.end(), window.functions.begin(), window.functions.end());
  later.operation = Project{};
  if (later.step != first.step) later.remark = "done with " + first.label.name;
}

}  // namespace

void chain_windows(TypedGraph& graph) {
  const std::vector<std::vector<NodeId>> readers = readers_of(graph);
  const auto count = static_cast<NodeId>(graph.nodes.size());
  // For each window, the nodes that are added before it.
  std::vector<std::vector<NodeId>> added(count);
  for (NodeId id = 0; id < count; ++id) {
    if (graph.nodes[id].as<Window>() == nullptr) continue;
    // A step that can fault may drop rows, which the later window must then not see.
    std::vector<NodeId> between;
    NodeId at = graph.nodes[id].inputs[0];
    for (; between.size() < most_steps_between && readers[at].size() == 1 && graph.nodes[at].as<Project>() != nullptr &&
           !can_fault(graph.nodes[at]);
         at = graph.nodes[at].inputs[0])
      between.push_back(at);
    Node& first = graph.nodes[at];
    Node& later = graph.nodes[id];
    if (first.as<Window>() == nullptr || readers[at].size() != 1 || first.device != later.device ||
        partition_of(*first.as<Window>()) != partition_of(*later.as<Window>()))
      continue;
    std::optional<Project> moved = take_definitions(graph, later, between, first);
    if (!moved) continue;
    link(first, later);
    if (moved->definitions.empty()) continue;
    Node helper{std::move(*moved), first.inputs, first.label, true, first.step};
    helper.origin = first.origin;
    helper.device = first.device;
    first.inputs[0] = added[at].emplace_back(graph.nodes.size());
    graph.nodes.push_back(std::move(helper));
  }
  if (graph.nodes.size() == count) return;
  std::vector<NodeId> order;
  for (NodeId id = 0; id < count; order.push_back(id++)) order.insert(order.end(), added[id].begin(), added[id].end());
  reorder_nodes(graph, order);
}

}  // namespace graphynx
