#pragma once

#include <graphynx/backend.hpp>

#include "graph/nodes.hpp"

namespace graphynx {

// Steps that run fused on one device: a tree, through which each batch goes in one pass.
struct Stage {
  struct Output {
    NodeId node;
    std::vector<ColumnId> columns;
  };

  const TypedGraph* graph = nullptr;
  std::string device = {};
  // The columns of a batch. After a read they are its fields, then the origin.
  std::vector<ColumnId> inputs = {};
  // The root comes first, and each other node after its input.
  std::vector<NodeId> nodes = {};
  // That of an aggregate is emitted when the stage finishes.
  std::vector<Output> outputs = {};
  // Set if a run has cut this stage out of one of its plan.
  const Stage* planned = nullptr;

  const Stage& as_planned() const { return planned != nullptr ? *planned : *this; }

  const Node& node(NodeId id) const { return graph->nodes[id]; }
  const Read* read() const { return node(nodes[0]).as<Read>(); }
  // A table with these columns and no rows.
  Table empty_table(const std::vector<ColumnId>& columns) const;
};

Table empty_table(const TypedGraph& graph, const std::vector<ColumnId>& columns);

// Of whole columns.
std::vector<ColumnId> ids_of(const std::vector<ExprPtr>& references);

}  // namespace graphynx
