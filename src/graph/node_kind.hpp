#pragma once

#include <set>

#include "expr/lowering.hpp"
#include "graph/nodes.hpp"

// All that the passes, `explain` and the lowering of a stage know about a kind of node is in its `NodeKind`, which
// the file of its step defines. A member that is a reference has no default, so a kind that omits one does not compile.
namespace graphynx {

using ColumnSet = std::set<ColumnId>;

// Is shown the expressions and columns of a node. A pass overrides what it wants to see or to change.
class NodeVisitor {
 public:
  virtual ~NodeVisitor() = default;

  // An expression over the columns of the first input.
  virtual void expression(ExprPtr& /*expr*/) {}
  virtual void defined(ColumnId /*column*/) {}
  // A column of an input that the node takes with no expression.
  virtual void taken(std::size_t /*input*/, ColumnId& /*column*/) {}

  template <class List, class Member = std::identity>
  void expressions(List& list, Member member = {}) {
    for (auto& entry : list) expression(std::invoke(member, entry));
  }
  void all_defined(const auto& list) {
    for (const auto& entry : list) defined(entry.column);
  }
};

// Spells the parts of one node for `explain`.
struct NodeText {
  const TypedGraph& graph;
  const Node& node;

  // "price: f64"
  std::string typed(ColumnId column) const;
  std::string all_typed(const auto& entries) const {
    std::vector<std::string> parts;
    parts.reserve(entries.size());
    for (const auto& entry : entries) parts.push_back(typed(entry.column));
    return listed(parts);
  }
  static std::string listed(const std::vector<std::string>& parts);
  static std::string listed(const std::vector<ExprPtr>& expressions);
  static std::string listed(const std::vector<Sort::Key>& keys);
};

// The code of a stage, as a node that works on one row at a time adds to it.
class RowLowering : public Lowering {
 public:
  virtual void define(ColumnId column, Lowered value) = 0;
  // Drops the rows in which the flag is false.
  virtual void keep(Value condition) = 0;
};

template <class Kind>
struct NodeKind {
  // As `StepView::operation` gives it to a back end.
  std::string_view name;
  NodeTraits (&traits)(const Kind&);
  void (&visit)(Kind&, NodeVisitor&);
  // What the node does, in a line each.
  std::vector<std::string> (&describe)(const Kind&, const NodeText&);

  // Removes the columns that are not needed, and returns false if the node is left with nothing to do.
  bool (*trim)(Kind&, const ColumnSet& needed) = nullptr;
  // What tells two nodes apart besides the parts that `visit` shows. Without it, equal nodes are not shared.
  std::string (*identity)(const Kind&) = nullptr;
  // Null for a node that is in no stage, or whose code needs the tables of a running stage.
  void (*lower)(const Kind&, RowLowering&) = nullptr;
};

// Calls `use` with the descriptor and the operation of a node.
decltype(auto) with_kind(auto& node, const auto& use) {
  return std::visit([&](auto& operation) { return use(operation.kind, operation); }, node.operation);
}

// For `NodeKind::trim`. Returns whether any entry is left.
bool erase_unneeded(auto& entries, const ColumnSet& needed) {
  std::erase_if(entries, [&](const auto& entry) { return !needed.contains(entry.column); });
  return !entries.empty();
}

}  // namespace graphynx
