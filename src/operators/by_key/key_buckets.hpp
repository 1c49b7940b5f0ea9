#pragma once

#include "operators/by_key/key_numbers.hpp"
#include "operators/by_key/row_sequence.hpp"

namespace graphynx {

// Says which bucket a key goes to. A key that a sample shows to be frequent has one of the first buckets to itself. The
// other keys share the rest, by their hashes. The sample decides only how fast the work goes.
class KeyBuckets {
 public:
  struct Limits {
    // What a shared bucket should have.
    std::size_t bucket_rows;
    std::size_t most_buckets;
    std::size_t sample_bytes;
  };

  // The first `keys` columns of each side are the key. Each `level` hashes in a way of its own.
  KeyBuckets(std::span<const RowSequence> sides, std::size_t keys, const Limits& limits, unsigned level);

  std::size_t frequent() const { return frequent_keys_.rows; }
  const Chunk& frequent_keys() const { return frequent_keys_; }
  std::size_t size() const { return frequent() + shared_; }

  Buffer<u16> buckets_of(const Chunk& keys) const;

 private:
  u64 seed_;
  std::size_t shared_ = 1;
  Chunk frequent_keys_;
  KeyHashes frequent_hashes_;
  // By the high bits of a hash, the only frequent key that can have it.
  Buffer<u16> slots_;
};

}  // namespace graphynx
