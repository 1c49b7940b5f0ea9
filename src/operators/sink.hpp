#pragma once

#include "graph/nodes.hpp"
#include "operators/resources.hpp"

namespace graphynx {

// Runs a node that needs its rows in order, or all of them before it gives any.
class Sink {
 public:
  virtual ~Sink() = default;

  // One thread at a time, with each input's rows in order.
  virtual void add(std::size_t input, Table rows) = 0;
  // After all that, and one thread at a time.
  virtual PendingRows next() = 0;

  // The columns that it takes from each input, and those that it gives, in their order.
  std::vector<std::vector<ColumnId>> inputs;
  std::vector<ColumnId> outputs;
};

struct SinkSetup {
  const TypedGraph& graph;
  const Node& node;
  // The columns that later steps need and that the node does not define.
  std::vector<ColumnId> passed;
  Resources resources;
};

// `needed` are the columns that later steps need.
std::unique_ptr<Sink> make_sink(const TypedGraph& graph, const Node& node, std::vector<ColumnId> needed,
                                        Resources resources);

// Moves the columns from that place on into a table of their own.
Table split_off(Table& table, std::size_t first_column);

}  // namespace graphynx
