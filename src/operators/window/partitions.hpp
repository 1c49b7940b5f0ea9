#pragma once

#include "operators/window/window_pass.hpp"

// Sorting the rows of partitions for each pass, and evaluating it. The results of all passes are in the rows' order.
namespace graphynx {

// Whole partitions in memory, told apart by the first `keys` columns.
Chunk evaluate_partitions(const Chunk& rows, std::size_t keys, std::span<const WindowPass> passes,
                          const Workspace& workspace);

// One partition of any length, without its keys.
void evaluate_partition(RowSequence rows, std::span<const WindowPass> passes, const Workspace& workspace,
                        const Emit& emit);

}  // namespace graphynx
