#pragma once

#include "operators/key_index.hpp"

namespace graphynx {

// For each row the first entry that has its key's words, or 0. It does not look at the bytes of long text.
void find_key_words(const KeyIndex& index, const KeyBlock& keys, std::size_t rows, u32* entries);

}  // namespace graphynx
