#pragma once

#include "operators/join/build_side.hpp"

namespace graphynx {

struct HashedKeys {
  // It has an entry for every row, by the row's number from 1, and one word of its own. Of the entries that have one
  // key, only one can be found.
  KeyIndex index;
  // By row, the entry that is found for its key, or 0 if the row can match nothing.
  Buffer<u32> entries;
  bool has_repeats;
};

// The index's bytes are the keys' long texts, and then so many more for the caller to fill.
HashedKeys hash_keys_of(const BuildSide& side, const KeyLayout& layout, std::size_t spare_bytes);

// By morsel, where its texts in those columns start if all are put end to end, and then their total size.
std::vector<u64> text_starts(const BuildSide& side, std::size_t first_column, std::size_t end_column);

}  // namespace graphynx
