#pragma once

#include "base/buffer.hpp"
#include "base/numbers.hpp"

namespace graphynx {

// Puts the rows of each key next to each other, in their order. `places` comes with the number of each row's key, from
// 1 to `keys` or else 0, and leaves with the row's place, from 1 or else 0. For each key, `matches[key * stride]` must
// be 0, and gets the count of its rows in its high half and their first place in the low one. Returns the first row
// whose key has come before.
std::size_t place_repeated_keys(std::span<u32> places, std::size_t keys, u64* matches, std::size_t stride,
                                unsigned threads);

}  // namespace graphynx
