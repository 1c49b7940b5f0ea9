#pragma once

#include "graph/nodes.hpp"
#include "operators/by_key/workspace.hpp"

// Finding each left row's nearest right row. Both functions give the payload of that row, or nulls.
namespace graphynx {

// Each side has the keys and then the time. The right side has no null among those, and its payload follows.
Chunk match_some_keys(const Join& join, const Chunk& left, const Chunk& right);

// The same without the keys, for sides of any size.
void match_one_key(const Join& join, const RowSequence& left, const RowSequence& right, std::size_t payload_bytes,
                   const Workspace& workspace, const Emit& emit);

}  // namespace graphynx
