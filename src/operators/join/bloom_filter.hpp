#pragma once

#include "operators/key_index.hpp"

namespace graphynx {

// Rules out most keys that a hash table lacks, in two bytes a key and one cache miss, where the table would take two.
// All the bits of a key are in one word.
class BloomFilter {
 public:
  // Of all the entries of an index.
  BloomFilter(const KeyIndex& index, unsigned threads);

  // Lists the rows whose key may be there, from `first` to `end`. Returns their count.
  std::size_t select(const KeyBlock& keys, std::size_t first, std::size_t end, u32* rows) const;

 private:
  Buffer<u64> words_;
  int shift_;
};

}  // namespace graphynx
