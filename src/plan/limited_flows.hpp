#pragma once

#include "graph/nodes.hpp"

namespace graphynx {

// A flow whose rows all stream into `limit` steps, and are not needed once those are full.
struct LimitedFlow {
  // The input of a limit, or of a concat that leads straight to one. The inputs of a concat share its rows.
  struct End {
    NodeId node;
    std::size_t input;
    u64 rows;
  };

  std::vector<End> ends;
  // Whether a row may reach no end though it is not bad, and whether it may become several.
  bool may_drop_rows = false;
  bool may_add_rows = false;
};

// Empty if anything needs all the rows of that node: a write, a step that blocks, the right side of a join, or an
// `expect` that judges them all.
std::optional<LimitedFlow> limited_flow_from(const TypedGraph& graph, NodeId start);

}  // namespace graphynx
