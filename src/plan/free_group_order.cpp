#include <algorithm>

#include "plan/passes.hpp"

namespace graphynx {
namespace {

// Follows the groups of one aggregate through the steps that pass their order on.
class OrderSight {
 public:
  OrderSight(const TypedGraph& graph, const std::vector<std::vector<NodeId>>& readers, const Aggregate& aggregate)
      : graph_(graph), readers_(readers), aggregate_(aggregate) {}

  // `are_unique` says that no group has yet become several rows.
  bool is_seen_after(NodeId id, bool are_unique) const {
    return readers_[id].empty() ||
           std::ranges::any_of(readers_[id], [&](NodeId reader) { return is_seen_by(reader, id, are_unique); });
  }

 private:
  bool has_all_keys(const std::vector<ColumnId>& columns) const {
    return std::ranges::all_of(aggregate_.keys,
                               [&](const Definition& key) { return std::ranges::count(columns, key.column) != 0; });
  }

  static bool is_seen_by(const Aggregate& later) {
    const bool has_keys = !later.keys.empty();
    return (has_keys && later.keeps_order) ||
           std::ranges::any_of(later.measures, [&](const Aggregate::Measure& measure) {
             // Of the sums that do not fit, the error names the group that came first.
             const bool names_a_group =
                 has_keys && measure.reduction == Reduction::sum && !measure.value->type.is_float();
             return names_a_group || is_pick(measure.reduction) || measure.reduction == Reduction::at_minimum ||
                    measure.reduction == Reduction::at_maximum;
           });
  }

  bool is_seen_by(NodeId id, NodeId input, bool are_unique) const {
    const Node& node = graph_.nodes[id];
    // Bad rows are reported in order.
    if (node.inputs[0] == input && can_fault(node)) return true;
    if (node.as<Project>() != nullptr || node.as<Filter>() != nullptr) return is_seen_after(id, are_unique);
    if (const auto* later = node.as<Aggregate>()) return is_seen_by(*later);
    if (const auto* sort = node.as<Sort>()) {
      std::vector<ColumnId> columns;
      for (const Sort::Key& key : sort->keys) {
        if (key.column->is_whole_column()) columns.push_back(key.column->column);
      }
      return !are_unique || !has_all_keys(columns);
    }
    const auto* join = node.as<Join>();
    if (join == nullptr) return true;
    const bool only_filters = join->how == JoinKind::semi || join->how == JoinKind::anti;
    const bool matches_once = are_unique && has_all_keys(join->right_keys);
    if (node.inputs[1] == input && !matches_once && (!only_filters || join->many_to_one)) return true;
    return node.inputs[0] == input && is_seen_after(id, are_unique && (only_filters || join->many_to_one));
  }

  const TypedGraph& graph_;
  const std::vector<std::vector<NodeId>>& readers_;
  const Aggregate& aggregate_;
};

}  // namespace

void free_group_order(TypedGraph& graph) {
  const std::vector<std::vector<NodeId>> readers = readers_of(graph);
  // The origin of a group is its number, which a report of a bad row may show.
  ColumnSet shown_origins;
  for (const Node& node : graph.nodes) {
    if (!node.inputs.empty() && can_fault(node)) shown_origins.insert(graph.nodes[node.inputs[0]].origin);
  }
  for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
    auto* const aggregate = std::get_if<Aggregate>(&graph.nodes[id].operation);
    if (aggregate != nullptr && !aggregate->keys.empty() && !shown_origins.contains(graph.nodes[id].origin))
      aggregate->keeps_order = OrderSight(graph, readers, *aggregate).is_seen_after(id, true);
  }
}

}  // namespace graphynx
