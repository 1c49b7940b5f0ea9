#include "graph/nodes.hpp"

#include <array>

#include "base/strings.hpp"
#include "graph/node_kind.hpp"

namespace graphynx {
namespace {

void visit_node(Node& node, NodeVisitor&& visitor) {
  with_kind(node, [&](const auto& kind, auto& operation) { kind.visit(operation, visitor); });
}

// The visitors of this file change nothing themselves.
Node& unchanged(const Node& node) { return const_cast<Node&>(node); }

}  // namespace

ExprPtr TypedGraph::reference(ColumnId column) const {
  const ColumnInfo& info = columns[column];
  return make_column(column, info.name, info.type.dtype, info.type.row_width());
}

NodeTraits Node::traits() const {
  return with_kind(*this, [](const auto& kind, const auto& own) { return kind.traits(own); });
}

std::string_view Node::kind_name() const {
  return with_kind(*this, [](const auto& kind, const auto& /*own*/) { return kind.name; });
}

void for_each_expression(Node& node, const std::function<void(ExprPtr&)>& visit) {
  struct Visitor final : NodeVisitor {
    explicit Visitor(const std::function<void(ExprPtr&)>& given) : visit(given) {}
    void expression(ExprPtr& expr) override { visit(expr); }
    const std::function<void(ExprPtr&)>& visit;
  };
  visit_node(node, Visitor(visit));
}

void for_each_expression(const Node& node, const std::function<void(const ExprPtr&)>& visit) {
  for_each_expression(unchanged(node), [&](ExprPtr& expr) { visit(expr); });
}

void for_each_taken_column(Node& node, const std::function<void(std::size_t, ColumnId&)>& visit) {
  struct Visitor final : NodeVisitor {
    explicit Visitor(const std::function<void(std::size_t, ColumnId&)>& given) : visit(given) {}
    void taken(std::size_t input, ColumnId& column) override { visit(input, column); }
    const std::function<void(std::size_t, ColumnId&)>& visit;
  };
  visit_node(node, Visitor(visit));
}

std::vector<ColumnId> defined_columns(const Node& node) {
  struct Visitor final : NodeVisitor {
    explicit Visitor(std::vector<ColumnId>& given) : columns(given) {}
    void defined(ColumnId column) override { columns.push_back(column); }
    std::vector<ColumnId>& columns;
  };
  std::vector<ColumnId> columns;
  visit_node(unchanged(node), Visitor(columns));
  return columns;
}

bool can_fault(const Node& node) {
  // Most passes ask, and the answer takes a lowering. An entry counts only while its expression lives.
  const auto call_can_fault = [](const ExprPtr& expr) {
    thread_local std::array<std::pair<std::weak_ptr<const Expr>, bool>, 61> known;
    auto& [owner, answer] = known[std::hash<ExprPtr>()(expr) % known.size()];
    if (owner.lock() != expr) {
      answer = facts_of(*expr).can_fault;
      owner = expr;
    }
    return answer;
  };
  bool faults = node.traits().can_fault;
  for_each_expression(
      node, [&](const ExprPtr& expr) { faults = faults || (expr->form == Expr::Form::call && call_can_fault(expr)); });
  return faults;
}

std::vector<std::string> describe_work(const TypedGraph& graph, const Node& node) {
  return with_kind(node, [&](const auto& kind, const auto& own) { return kind.describe(own, {graph, node}); });
}

std::string NodeText::typed(ColumnId column) const {
  return graph.columns[column].name + ": " + graph.columns[column].type.to_string();
}

std::string NodeText::listed(const std::vector<std::string>& parts) {
  return parts.empty() ? "no columns" : join(parts, ", ");
}

std::string NodeText::listed(const std::vector<ExprPtr>& expressions) {
  std::vector<std::string> parts;
  parts.reserve(expressions.size());
  for (const ExprPtr& expr : expressions) parts.push_back(to_string(*expr));
  return listed(parts);
}

std::string NodeText::listed(const std::vector<Sort::Key>& keys) {
  std::vector<std::string> parts;
  parts.reserve(keys.size());
  for (const Sort::Key& key : keys) parts.push_back(to_string(*key.column) + (key.descending ? " desc" : ""));
  return listed(parts);
}

}  // namespace graphynx
