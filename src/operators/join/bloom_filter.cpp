#include "operators/join/bloom_filter.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/join/bloom_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

// The word goes by the highest bits of the hash, and these by the next.
HWY_INLINE u64 bloom_bits(u64 hash) {
  return u64{1} << (hash >> 20 & 63) | u64{1} << (hash >> 26 & 63) | u64{1} << (hash >> 32 & 63);
}

void add_entries(const KeyIndex& index, std::size_t first, std::size_t count, u64* words, int shift) {
  for (std::size_t done = 0; done < count; done += 32) {
    u64 hashes[32];
    const std::size_t some = std::min<std::size_t>(32, count - done);
    for (std::size_t i = 0; i < some; ++i) {
      hashes[i] = KeyIndex::hash_of(index.entry(first + done + i), index.shape().words);
      __builtin_prefetch(words + (hashes[i] >> shift), 1);
    }
    for (const u64 hash : std::span(hashes, some)) {
      const std::atomic_ref word(words[hash >> shift]);
      if ((~word.load(std::memory_order_relaxed) & bloom_bits(hash)) != 0)
        word.fetch_or(bloom_bits(hash), std::memory_order_relaxed);
    }
  }
}

std::size_t select_rows(const u64* words, int shift, const KeyBlock& keys, std::size_t first, std::size_t end,
                        u32* HWY_RESTRICT rows) {
  u64 hashes[KeyIndex::block_rows];
  u64 found[KeyIndex::block_rows];
  std::fill(hashes + first, hashes + end, 0);
  for (const u64* key : keys.words) {
    for (std::size_t row = first; row < end; ++row) hashes[row] = gx_hash(hashes[row], key[row]);
  }
#pragma GCC unroll 8
  for (std::size_t row = first; row < end; ++row) found[row] = in_register(words[hashes[row] >> shift]);
  for (std::size_t row = first; row < end; ++row) found[row] = ~found[row] & bloom_bits(hashes[row]);
  std::size_t count = 0;
#pragma GCC unroll 4
  for (std::size_t row = first; row < end; ++row) {
    rows[count] = static_cast<u32>(row);
    count += found[row] == 0 ? 1 : 0;
  }
  return count;
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {
HWY_EXPORT(add_entries);
HWY_EXPORT(select_rows);
}  // namespace

BloomFilter::BloomFilter(const KeyIndex& index, unsigned threads)
    : words_(std::bit_ceil(index.entry_count() / 6 + 2)), shift_(64 - std::countr_zero(words_.size())) {
  for_each_range(words_.size(), 1 << 16, threads,
                 [&](std::size_t first, std::size_t count) { std::fill_n(&words_[first], count, 0); });
  for_each_range(index.entry_count() - 1, 1 << 14, threads, [&](std::size_t first, std::size_t count) {
    HWY_DYNAMIC_DISPATCH(add_entries)(index, first + 1, count, words_.data(), shift_);
  });
}

std::size_t BloomFilter::select(const KeyBlock& keys, std::size_t first, std::size_t end, u32* rows) const {
  return HWY_DYNAMIC_DISPATCH(select_rows)(words_.data(), shift_, keys, first, end, rows);
}

}  // namespace graphynx
#endif
