#include "operators/by_key/key_buckets.hpp"

#include <algorithm>

#include "operators/partitioning.hpp"

namespace graphynx {
namespace {

constexpr unsigned slot_bits = 16;
// Fewer rows than these do not repay a bucket of their own.
constexpr u64 least_frequent_rows = 4096;
// Neighbouring rows cost little more to sample than one.
constexpr std::size_t cluster_rows = 4;
// How often a key that is just frequent is in the sample.
constexpr u64 frequent_hits = 12;

Chunk sample_keys(std::span<const RowSequence> sides, std::size_t keys, u64 stride) {
  std::vector<Chunk> samples;
  for (const RowSequence& side : sides) {
    std::vector<RowRange> ranges;
    // The places are scattered, since keys often come round in turn.
    for (u64 first = 0; first < side.rows(); first += stride) {
      const u64 row = first + gx_mul_high64(gx_hash(1, first), std::min(stride, side.rows() - first));
      ranges.push_back({row, std::min<u64>(cluster_rows, side.rows() - row)});
    }
    samples.push_back(side.pick(0, keys).read(ranges));
  }
  return concatenate(samples);
}

}  // namespace

KeyBuckets::KeyBuckets(std::span<const RowSequence> sides, std::size_t keys, const Limits& limits, unsigned level)
    : seed_(seed_of_level(level)), frequent_hashes_({}, 0), slots_(std::size_t{1} << slot_bits) {
  u64 rows = 0;
  u64 bytes = 0;
  for (const RowSequence& side : sides) {
    rows += side.rows();
    bytes += side.bytes();
  }
  const u64 frequent_rows =
      std::max(std::min<u64>(least_frequent_rows, limits.bucket_rows), rows / limits.most_buckets);
  const u64 stride = cluster_rows * std::max(frequent_rows / frequent_hits, bytes / limits.sample_bytes + 1);
  const Chunk sample = sample_keys(sides, keys, stride);
  const KeyHashes hashes(sample, seed_);
  const KeyNumbers numbers(sample);
  std::vector<u32> hits(numbers.count);
  for (const u32 number : std::span(numbers.of_row(), sample.rows)) ++hits[number];

  std::vector<u32> candidates;
  for (u32 number = 0; number < hits.size(); ++number) {
    if (hits[number] >= std::min<u64>(frequent_hits, sample.rows / 2)) candidates.push_back(number);
  }
  std::ranges::stable_sort(candidates, std::greater(), [&](u32 number) { return hits[number]; });

  // A key whose slot is taken by a more frequent one shares a bucket after all. Key 0 stands in for no key.
  std::ranges::fill(slots_.view(), 0);
  std::vector<u32> chosen;
  std::size_t other_hits = sample.rows;
  const auto slot_of = [&](u32 row) { return hashes.of_row[row] >> (64 - slot_bits); };
  for (const u32 number : candidates) {
    const u32 row = numbers.first_rows[number];
    if (!chosen.empty() && slot_of(chosen[slots_[slot_of(row)]]) == slot_of(row)) continue;
    slots_[slot_of(row)] = static_cast<u16>(chosen.size());
    chosen.push_back(row);
    other_hits -= hits[number];
  }
  frequent_keys_ = take(sample, chosen);
  frequent_hashes_ = KeyHashes(frequent_keys_, seed_);
  shared_ = std::min<u64>(rows * other_hits / sample.rows / limits.bucket_rows + 1, limits.most_buckets);
}

Buffer<u16> KeyBuckets::buckets_of(const Chunk& keys) const {
  const KeyHashes hashes(keys, seed_);
  Buffer<u16> result(keys.rows);
  u16* __restrict const buckets = result.data();
  const auto shared_bucket = [first = frequent(), count = shared_](u64 hash) {
    return static_cast<u16>(first + partition_of_hash(hash, count));
  };
  if (frequent() == 0) {
    std::ranges::transform(hashes.of_row.view(), buckets, shared_bucket);
    return result;
  }
  const u16* const slots = slots_.data();
  const u64* const frequent_hashes = frequent_hashes_.of_row.data();
  const u64* const of_row = hashes.of_row.data();
  for (std::size_t row = 0; row < keys.rows; ++row) {
    const u16 own = slots[of_row[row] >> (64 - slot_bits)];
    const u16 shared = in_register(shared_bucket(of_row[row]));
    buckets[row] = frequent_hashes[own] == of_row[row] ? own : shared;
  }
  if (hashes.are_exact && frequent_hashes_.are_exact) return result;

  const Buffer<u32> claimed(keys.rows);
  const Buffer<u8> are_equal(keys.rows);
  for (std::size_t row = 0; row < keys.rows; ++row) claimed[row] = buckets[row] < frequent() ? buckets[row] : 0;
  std::ranges::fill(are_equal.view(), 1);
  clear_unequal(keys, frequent_keys_, claimed.view(), are_equal.data());
  for (std::size_t row = 0; row < keys.rows; ++row) {
    const u16 shared = in_register(shared_bucket(of_row[row]));
    buckets[row] = are_equal[row] != 0 ? buckets[row] : shared;
  }
  return result;
}

}  // namespace graphynx
