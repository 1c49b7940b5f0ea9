#pragma once

#include "base/buffer.hpp"
#include "operators/resources.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {

// As `sorted_order`, on one thread and with no regard for the size of the cache.
Buffer<u32> packed_sort(const Chunk& rows, std::span<const SortKey> keys, const KeySorter& on_device = {});

// The place of each entry of a dictionary among its distinct entries in order.
Buffer<u32> rank_entries(const Vector& dictionary);
// A vector of u32 that sorts as the dictionary-encoded text does.
Vector ranked_codes(const Vector& texts, std::span<const u32> entry_ranks);

}  // namespace graphynx
