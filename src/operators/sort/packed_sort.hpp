#pragma once

#include "base/buffer.hpp"
#include "operators/resources.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {

// As `sorted_order`, on one thread and with no regard for the size of the cache.
Buffer<u32> packed_sort(const Chunk& rows, std::span<const SortKey> keys, const KeySorter& on_device = {});

}  // namespace graphynx
