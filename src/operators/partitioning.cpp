#include "operators/partitioning.hpp"

#include <algorithm>
#include <numeric>

#include "columns/vector_access.hpp"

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

Buffer<u64> hash_rows(const Chunk& rows, std::size_t keys) {
  Buffer<u64> hashes(rows.rows);
  std::ranges::fill(hashes.view(), 0);
  for (const Vector& key : std::span(rows.columns).first(keys)) hash_keys(key, 0, rows.rows, hashes.data());
  return hashes;
}

Grouping group_by_hash(const Chunk& rows, std::size_t keys, std::size_t partitions, unsigned level) {
  const Buffer<u16> partition_of(rows.rows);
  constexpr std::size_t step = 512;
  for (std::size_t first = 0; first < rows.rows; first += step) {
    const std::size_t count = std::min(step, rows.rows - first);
    u64 hashes[step];
    std::fill_n(hashes, count, gx_hash(0, level + 1));
    for (const Vector& key : std::span(rows.columns).first(keys)) hash_keys(key, first, count, hashes);
    for (std::size_t i = 0; i < count; ++i)
      partition_of[first + i] = static_cast<u16>(in_register((hashes[i] >> 32) * partitions >> 32));
  }
  return {partition_of.view(), partitions};
}

}  // namespace graphynx
