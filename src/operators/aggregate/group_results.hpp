#pragma once

#include "columns/vector.hpp"
#include "graph/nodes.hpp"
#include "operators/aggregate/group_layout.hpp"

namespace graphynx {

// An aggregate of a graph, as it was lowered.
struct AggregateSetup {
  const TypedGraph& graph;
  const Node& node;
  const GroupLayout& layout;

  const Aggregate& aggregate() const { return *node.as<Aggregate>(); }
};

// An integer sum that does not fit its type.
struct SumOverflow {
  // Of the group. The user is told of the earliest.
  u64 position;
  std::string message;

  [[noreturn]] void raise() const;
};

struct GroupResults {
  // The keys, and then the measures.
  Chunk rows;
  std::optional<SumOverflow> overflow;
};

// Makes a row of each group that `order` names, counting from 0.
GroupResults tabulate_groups(const AggregateSetup& setup, const PartialGroups& groups, std::span<const u32> order);

// `the group city = "Oslo", year = 2024`, from a table whose first columns are the keys.
std::string describe_group(const TypedGraph& graph, const Aggregate& aggregate, const Table& groups, std::size_t row);

}  // namespace graphynx
