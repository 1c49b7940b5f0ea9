#pragma once

#include "base/large_vector.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {

// The rows that come before `bound`, which is one row with a column for each key in turn. Rows that are equal to it
// count if their number is below `end_of_equals`.
LargeVector<u32> rows_up_to(const Chunk& rows, std::span<const SortKey> keys, const Chunk& bound,
                            std::size_t end_of_equals);

}  // namespace graphynx
