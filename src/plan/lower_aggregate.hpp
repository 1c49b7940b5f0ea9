#pragma once

#include "expr/lowering.hpp"
#include "graph/nodes.hpp"
#include "operators/aggregate/group_layout.hpp"

namespace graphynx {

// Who must be able to read an aggregate's groups.
enum class GroupReaders : u8 {
  cpu,
  devices,
  // The layout then depends only on the aggregate, and not on what this process knows of its values.
  other_processes,
};

// Appends the `aggregate` instruction for one output, and returns how it keeps its groups.
GroupLayout lower_aggregate(const Aggregate& aggregate, std::size_t output, Lowering& lowering, GroupReaders readers);

}  // namespace graphynx
