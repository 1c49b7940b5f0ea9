#pragma once

#include "base/buffer.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {

// Stands in for keys of dictionary-encoded text with numbers that sort alike, so each entry is sorted only once.
class RankedKeys {
 public:
  RankedKeys() = default;
  // Ranks the dictionaries of these rows' keys, if they have at most so many entries.
  RankedKeys(const Chunk& rows, std::span<const SortKey> keys, std::size_t most_entries, unsigned threads);

  bool is_empty() const { return dictionaries_.empty(); }
  // The rows, with a vector of u32 for each key that has the same dictionary as it had in the constructor.
  Chunk apply(Chunk rows, std::span<const SortKey> keys) const;

 private:
  struct RankedDictionary {
    std::size_t key;
    std::shared_ptr<const Vector> entries;
    Buffer<u32> ranks;
  };

  std::vector<RankedDictionary> dictionaries_;
};

}  // namespace graphynx
