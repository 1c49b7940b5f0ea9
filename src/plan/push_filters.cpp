#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "expr/conjuncts.hpp"
#include "plan/passes.hpp"

// Moves each conjunct of a filter as far towards the source as its columns allow: past steps that do not define them,
// into the right side of an inner join, and below an aggregate whose keys they are. A step that can fault must see
// every row that it would have seen, so no filter passes one, and a filter that can fault stays whole and in place.
namespace graphynx {
namespace {

// Keeps planning linear. A filter that is further from its columns than this has already gained the most.
constexpr int most_steps_passed = 64;

// A condition as it reads on one input of a node.
struct Pushed {
  std::size_t input;
  ExprPtr condition;
};

using Renames = std::map<ColumnId, ColumnId>;

// Null unless the condition has columns, and all of them have a new name.
ExprPtr renamed(const ExprPtr& condition, const Renames& renames, const TypedGraph& graph) {
  bool has_all = first_column(*condition) != nullptr;
  for_each_column(*condition, [&](const Expr& used) { has_all = has_all && renames.contains(used.column); });
  if (!has_all) return nullptr;
  return rewrite(condition, [&](const ExprPtr& expr) -> ExprPtr {
    if (expr->form != Expr::Form::column) return expr;
    auto column = std::make_shared<Expr>(*expr);
    column->column = renames.at(expr->column);
    column->name = graph.columns[column->column].name;
    return column;
  });
}

// Other kinds of join keep or choose left rows by what they do not match, and `validate` must see all the right rows.
Renames right_columns_of(const Join& join) {
  Renames renames;
  if (join.how != JoinKind::inner || join.many_to_one) return renames;
  for (const Join::Payload& each : join.payload) renames[each.column] = each.right;
  return renames;
}

// An integer sum fails the run if it overflows, even in a group that a filter would drop. A float key is not the very
// value of its rows, since -0.0 and 0.0 are one group.
Renames key_columns_of(const Aggregate& aggregate) {
  Renames renames;
  const auto can_overflow = [](const Aggregate::Measure& measure) {
    return measure.reduction == Reduction::sum && !measure.value->type.is_float();
  };
  if (std::ranges::any_of(aggregate.measures, can_overflow)) return renames;
  for (const Definition& key : aggregate.keys) {
    if (key.value->is_whole_column() && !key.value->type.is_float()) renames[key.column] = key.value->column;
  }
  return renames;
}

bool is_worth_passing(const Node& node) {
  return node.as<Filter>() == nullptr && (node.as<Project>() == nullptr || !node.as<Project>()->definitions.empty());
}

class FilterPusher {
 public:
  explicit FilterPusher(TypedGraph& graph) : graph_(graph), nodes_(graph.nodes), readers_(readers_of(graph)) {
    for (NodeId id = 0; id < nodes_.size(); ++id) places_.push_back(order_.insert(order_.end(), id));
  }

  void run() && {
    for (NodeId id = 0, count = nodes_.size(); id < count; ++id) {
      if (nodes_[id].as<Filter>() != nullptr) push(id);
    }
    reorder_nodes(graph_, {order_.begin(), order_.end()});
    // A join need no longer carry the columns that only the filter used.
    if (has_entered_right_side_) prune_columns(graph_);
  }

 private:
  // Between a node and one of its inputs.
  struct Destination {
    NodeId before;
    std::size_t input;
    bool is_on_right_side;
    auto operator<=>(const Destination&) const = default;
  };

  // What a filter needs to know of a node that it may pass. Many conjuncts may ask.
  struct Obstacle {
    bool can_fault;
    ColumnSet defined;
    Renames renames;
  };

  const Obstacle& obstacle_at(NodeId id) {
    if (const auto known = obstacles_.find(id); known != obstacles_.end()) return known->second;
    const Node& node = nodes_[id];
    const std::vector<ColumnId> defined = defined_columns(node);
    Obstacle obstacle{can_fault(node), {defined.begin(), defined.end()}, {}};
    if (const auto* join = node.as<Join>()) obstacle.renames = right_columns_of(*join);
    if (const auto* aggregate = node.as<Aggregate>()) obstacle.renames = key_columns_of(*aggregate);
    return obstacles_[id] = std::move(obstacle);
  }

  std::optional<Pushed> past(NodeId id, const ExprPtr& condition) {
    if (readers_[id].size() != 1 || nodes_[id].inputs.empty()) return {};
    const Obstacle& obstacle = obstacle_at(id);
    if (obstacle.can_fault) return {};
    bool uses_result = false;
    for_each_column(*condition,
                    [&](const Expr& used) { uses_result = uses_result || obstacle.defined.contains(used.column); });
    if (!uses_result && nodes_[id].traits().commutes_with_filters) return Pushed{0, condition};
    ExprPtr moved = renamed(condition, obstacle.renames, graph_);
    if (!moved) return {};
    return Pushed{nodes_[id].inputs.size() - 1, std::move(moved)};
  }

  // Rewrites the condition in the columns that the destination has.
  std::optional<Destination> destination_of(ExprPtr& condition, NodeId filter) {
    std::optional<Destination> furthest;
    Pushed at{0, condition};
    bool is_on_right_side = false;
    NodeId below = filter;
    for (int passed = 0; passed < most_steps_passed; ++passed) {
      below = nodes_[below].inputs[at.input];
      std::optional<Pushed> next = past(below, at.condition);
      if (!next) break;
      at = std::move(*next);
      is_on_right_side = is_on_right_side || at.input != 0;
      if (!is_worth_passing(nodes_[below])) continue;
      furthest = {below, at.input, is_on_right_side};
      condition = at.condition;
    }
    return furthest;
  }

  void push(NodeId id) {
    std::map<Destination, std::vector<ExprPtr>> moving;
    std::vector<ExprPtr> staying;
    for (ExprPtr& conjunct : conjuncts_of(nodes_[id].as<Filter>()->condition)) {
      const std::optional<Destination> destination = destination_of(conjunct, id);
      (destination ? moving[*destination] : staying).push_back(std::move(conjunct));
    }
    if (moving.empty() || obstacle_at(id).can_fault) return;

    // A report counts a step's rows along one flow, which is the filter's own if any part of it is left there.
    const auto is_in_flow = [](const auto& entry) { return !entry.first.is_on_right_side; };
    bool is_reported = !staying.empty() || std::ranges::any_of(moving, is_in_flow);
    for (const auto& [destination, conjuncts] : moving) {
      Node part = nodes_[id];
      part.operation = Filter{conjunction_of(conjuncts)};
      part.is_aside = part.is_aside || (destination.is_on_right_side && std::exchange(is_reported, true));
      insert(std::move(part), destination);
    }
    if (staying.empty()) return unlink(id);
    nodes_[id].operation = Filter{conjunction_of(staying)};
  }

  void insert(Node filter, const Destination& destination) {
    const auto id = static_cast<NodeId>(nodes_.size());
    const NodeId input = std::exchange(nodes_[destination.before].inputs[destination.input], id);
    filter.inputs = {input};
    filter.origin = nodes_[input].origin;
    filter.remark = (destination.input == 0 ? "moved before " : "moved to the right side of ") +
                    nodes_[destination.before].label.name;
    nodes_.push_back(std::move(filter));
    *std::ranges::find(readers_[input], destination.before) = id;
    readers_.push_back({destination.before});
    places_.push_back(order_.insert(places_[destination.before], id));
    has_entered_right_side_ = has_entered_right_side_ || destination.is_on_right_side;
  }

  // The filter is the only reader of its input, or no conjunct could have moved.
  void unlink(NodeId id) {
    const NodeId input = nodes_[id].inputs[0];
    for (const NodeId reader : readers_[id]) std::ranges::replace(nodes_[reader].inputs, id, input);
    readers_[input] = std::move(readers_[id]);
    order_.erase(places_[id]);
  }

  TypedGraph& graph_;
  std::vector<Node>& nodes_;
  std::vector<std::vector<NodeId>> readers_;
  std::list<NodeId> order_;
  std::vector<std::list<NodeId>::iterator> places_;
  std::map<NodeId, Obstacle> obstacles_;
  bool has_entered_right_side_ = false;
};

}  // namespace

void push_filters(TypedGraph& graph) { FilterPusher(graph).run(); }

}  // namespace graphynx
