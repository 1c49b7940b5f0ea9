#include "operators/partitioning.hpp"

#include <algorithm>
#include <numeric>

#include "operators/by_key/key_numbers.hpp"

namespace graphynx {

Grouping::Grouping(std::span<const u16> partition_of, std::size_t partitions)
    : order(partition_of.size()), starts(partitions + 2) {
  // Counted two places up, so that placing the rows leaves each partition's start in its own place.
  u32* __restrict const next = starts.data() + 1;
  for (const u16 partition : partition_of) ++next[partition + 1];
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  u32* __restrict const places = order.data();
#pragma GCC unroll 4
  for (std::size_t row = 0; row < partition_of.size(); ++row) places[next[partition_of[row]]++] = static_cast<u32>(row);
  starts.pop_back();
}

Grouping group_by_hash(const Chunk& rows, std::size_t keys, std::size_t partitions, unsigned level) {
  const Buffer<u16> partition_of(rows.rows);
  const KeyHashes hashes(rows.pick(0, keys), seed_of_level(level));
  std::ranges::transform(hashes.of_row.view(), partition_of.data(),
                         [partitions](u64 hash) { return partition_of_hash(hash, partitions); });
  return {partition_of.view(), partitions};
}

}  // namespace graphynx
