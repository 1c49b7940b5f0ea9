#pragma once

#include "base/buffer.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {

// The numbers of the rows in the order of the keys, for `take`. Equal rows keep their order. It is fastest for rows
// that fit a cache. It needs about `sorting_bytes_per_row` while it works.
Buffer<u32> sorted_order(const Chunk& rows, std::span<const SortKey> keys, unsigned threads = 1);

inline constexpr std::size_t sorting_bytes_per_row = 24;

}  // namespace graphynx
