#pragma once

#include <compare>
#include <functional>
#include <graphynx/table.hpp>

#include "base/numbers.hpp"
#include "operators/resources.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {

// Both tables have the keys in the same places. Null is equal to null.
std::weak_ordering compare_rows(std::span<const SortKey> keys, const Table& a, std::size_t a_row, const Table& b,
                                std::size_t b_row);

// Equal rows keep their order.
std::vector<u32> sorted_order(const Table& table, std::span<const SortKey> keys, unsigned threads,
                              const KeySorter& on_device = {});

}  // namespace graphynx
