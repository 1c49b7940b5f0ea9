#pragma once

#include "graph/nodes.hpp"
#include "operators/resources.hpp"

namespace graphynx {

// Rows that the thread which takes them has yet to compute. It may give none. Empty after the last.
using PendingRows = std::function<Chunk()>;

// A blocking operator: it takes all its input before it gives a row. None of its steps is serial in the rows.
class Sink {
 public:
  virtual ~Sink() = default;

  // Threads call this at once, in any order, with chunks that have the columns of `inputs[input]`.
  virtual void consume(std::size_t input, Position position, Chunk rows) = 0;
  // If so, `consume` is called by one thread at a time and in order, so it must do next to nothing.
  virtual bool needs_order() const { return false; }
  // For such a sink. Threads call this at once between their batches, for the work that `consume` has left.
  virtual void work_ahead() {}

  // Called once, after the last `consume`. It may use all threads.
  virtual void combine() = 0;

  // Hands out the result in order, to one thread at a time, and so only decides who does what. Threads then run what
  // they were handed at once, and take its rows through the next steps while those are in cache.
  virtual PendingRows next() = 0;
  // More threads than this would find nothing to do.
  virtual u64 most_chunks() const = 0;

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
SinkSetup sink_setup(const TypedGraph& graph, const Node& node, std::vector<ColumnId> needed, Resources resources);
std::unique_ptr<Sink> make_sink(const TypedGraph& graph, const Node& node, std::vector<ColumnId> needed,
                                Resources resources);

// With these columns and no rows.
Chunk empty_chunk(const TypedGraph& graph, std::span<const ColumnId> columns);

}  // namespace graphynx
