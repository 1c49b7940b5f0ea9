#pragma once

#include "columns/row_store.hpp"

// Splitting rows into partitions that fit a cache or the memory limit. Each thread groups the rows of one chunk at a
// time, which moves them only within its cache, and adds that chunk to a RowStore.
namespace graphynx {

inline constexpr std::size_t most_partitions = 1 << 16;

// The rows of a chunk grouped by partition. Those of one partition keep their order.
struct Grouping {
  // `partition_of` has a number below `partitions` for each row.
  Grouping(std::span<const u16> partition_of, std::size_t partitions);

  // For `take`: the row that comes at each place.
  Buffer<u32> order;
  // For RowStore::add.
  std::vector<u32> starts;
};

// Each `level` hashes in a way of its own, unrelated to the others and to the slots of hash tables, so a partition that
// is too large can be split again.
inline u64 seed_of_level(unsigned level) { return gx_hash(0, level + 1); }
// It leaves the high bits of the hash for other uses.
inline u16 partition_of_hash(u64 hash, std::size_t partitions) {
  return static_cast<u16>(static_cast<u32>(in_register(hash) >> 16) * partitions >> 32);
}

// By a hash of the first `keys` columns.
Grouping group_by_hash(const Chunk& rows, std::size_t keys, std::size_t partitions, unsigned level);

}  // namespace graphynx
