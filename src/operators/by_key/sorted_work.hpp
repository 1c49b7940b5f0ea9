#pragma once

#include "operators/by_key/workspace.hpp"
#include "operators/sort/sort_keys.hpp"

// Sorting any number of rows, for work that needs them in order. Rows that are in order already stay where they are.
namespace graphynx {

bool is_in_order(const RowSequence& rows, std::span<const SortKey> keys, const Workspace& workspace);

// 1 for each row of the range that is the first of all or differs from the row before it, and else 0. It reads
// `step_rows` at a time.
Buffer<u8> find_changes(const RowSequence& rows, std::span<const SortKey> keys, RowRange range,
                        std::size_t step_rows = 1 << 20);

// Equal rows keep their order.
RowSequence sorted_rows(const RowSequence& rows, std::span<const SortKey> keys, const Workspace& workspace);

// Emits a row for each of the sorted rows that it is given.
struct SortedWork {
  Chunk result_shape;
  std::size_t result_row_bytes;
  std::function<void(const RowSequence& sorted, const Emit&)> run;
};

// Emits the results in the order that the rows had.
void work_in_order(const RowSequence& rows, std::span<const SortKey> keys, const SortedWork& work,
                   const Workspace& workspace, const Emit& emit);

}  // namespace graphynx
