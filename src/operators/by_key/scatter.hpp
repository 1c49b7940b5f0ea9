#pragma once

#include "columns/vector.hpp"

namespace graphynx {

// Each row goes to its place, and `places` has each place once. This undoes `take(rows, places)`. It reads the rows in
// turn, so it is faster than `take` for rows that are not in cache.
Chunk scatter(const Chunk& rows, std::span<const u32> places);

// Of u32: for each row, its place in `order`.
Vector places_in(std::span<const u32> order);

// For `scatter`, the places that group rows by their numbers and keep the order within each group. `starts` gets
// the first place of each group, and then the count of the rows.
template <class Number>
Vector group_places(std::span<const Number> numbers, std::span<u32> starts);

}  // namespace graphynx
