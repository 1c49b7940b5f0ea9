#include "operators/join/dense_index.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "base/threads.hpp"
#include "columns/vector_access.hpp"
#include "columns/word_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/join/dense_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

void find_dense_keys(std::span<const u64> words, u64 least, const u64* HWY_RESTRICT keys, std::size_t rows,
                     u64* HWY_RESTRICT numbers) {
  const u64 last = words.size() - 1;
  for (std::size_t row = 0; row < rows; ++row) numbers[row] = std::min((keys[row] - least) / 32, last);
#pragma GCC unroll 8
  for (std::size_t row = 0; row < rows; ++row) numbers[row] = in_register(words[numbers[row]]);
  for (std::size_t row = 0; row < rows; ++row) {
    // The key's bit comes to the top, above those of the keys before it.
    const u64 bits = numbers[row] << (63 - (keys[row] - least) % 32);
    numbers[row] = ((numbers[row] >> 32) + static_cast<u64>(__builtin_popcountll(bits))) & (0 - (bits >> 63));
  }
}

// Returns the count of keys after the last word.
u64 add_counts(std::span<u64> words, u64 before) {
  for (u64& word : words) {
    word = before << 32 | static_cast<u32>(word);
    before += std::popcount(static_cast<u32>(word));
  }
  return before;
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {

HWY_EXPORT(find_dense_keys);
HWY_EXPORT(add_counts);

constexpr std::size_t words_for_a_thread = 1 << 15;

// Calls `visit` with the keys that are not null, a block at a time.
template <class Visit>
void for_each_block(const Vector& keys, const Visit& visit) {
  u64 words[KeyIndex::block_rows];
  for (std::size_t first = 0; first < keys.rows; first += KeyIndex::block_rows) {
    std::size_t count = std::min(KeyIndex::block_rows, keys.rows - first);
    load_words(keys, first, count, words);
    if (keys.valid != nullptr) {
      for (std::size_t row = 0, rows = std::exchange(count, 0); row < rows; count += keys.valid[first + row++])
        words[count] = words[row];
    }
    if (count != 0) visit(words, count);
  }
}

}  // namespace

DenseIndex::DenseIndex(u64 least, u64 range, unsigned threads) : least_(least), words_(range / 32 + 2) {
  for_each_range(words_.size(), words_for_a_thread, threads,
                 [&](std::size_t first, std::size_t count) { std::fill_n(&words_[first], count, 0); });
}

std::optional<DenseIndex> DenseIndex::of(const BuildSide& side) {
  const DType& type = side.store().shape().columns[0].dtype;
  if (type.is_variable() || type.is_float()) return {};
  std::vector<std::pair<i64, i64>> ranges(side.morsels().size(), {INT64_MAX, INT64_MIN});
  side.for_each([&](std::size_t morsel, const Chunk& rows) {
    auto [least, most] = ranges[morsel];
    for_each_block(rows.columns[0], [&](const u64* keys, std::size_t count) {
      const auto [low, high] = extremes_of(reinterpret_cast<const i64*>(keys), count);
      least = std::min(least, low);
      most = std::max(most, high);
    });
    ranges[morsel] = {least, most};
  });
  i64 least = INT64_MAX;
  i64 most = INT64_MIN;
  for (const auto& [low, high] : ranges) std::tie(least, most) = std::pair(std::min(least, low), std::max(most, high));
  const u64 range = static_cast<u64>(most) - static_cast<u64>(least);
  // No larger than a hash table would be, or else small enough for a cache.
  if (least > most || range / 4 > std::max<u64>(32 * side.rows(), std::min<u64>(256 * side.rows(), 2 << 20))) return {};

  DenseIndex index(static_cast<u64>(least), range, side.threads());
  side.for_each([&](std::size_t /*morsel*/, const Chunk& rows) { index.insert(rows.columns[0], side.threads() > 1); });
  index.count_keys(side.threads());
  return index;
}

void DenseIndex::insert(const Vector& keys, bool is_shared) {
  for_each_block(keys, [&](const u64* block, std::size_t count) {
    // Keys often come in order, so those of one word are set at once.
    u32 places[KeyIndex::block_rows];
    u64 bits[KeyIndex::block_rows];
    std::size_t last = 0;
    u64 place = (block[0] - least_) / 32;
    for (u64 row = 0, word = 0; row < count; ++row) {
      const u64 key = block[row] - least_;
      const u64 is_new = std::exchange(place, key / 32) != key / 32 ? 1 : 0;
      last += is_new;
      word = (word & (is_new - 1)) | u64{1} << key % 32;
      places[last] = static_cast<u32>(place);
      bits[last] = word;
    }
    constexpr std::size_t ahead = 16;
    for (std::size_t i = 0; i <= last; ++i) {
      __builtin_prefetch(&words_[places[std::min(i + ahead, last)]]);
      const std::atomic_ref word(words_[places[i]]);
      const u64 old = word.load(std::memory_order_relaxed);
      if (!is_shared) {
        word.store(old | bits[i], std::memory_order_relaxed);
      } else if ((old & bits[i]) != bits[i]) {
        word.fetch_or(bits[i], std::memory_order_relaxed);
      }
    }
  });
}

void DenseIndex::count_keys(unsigned threads) {
  const std::span<u64> words = words_.view().first(words_.size() - 1);
  std::vector<u64> before(words.size() / words_for_a_thread + 2);
  for_each_range(words.size(), words_for_a_thread, threads, [&](std::size_t first, std::size_t count) {
    before[first / words_for_a_thread + 1] = HWY_DYNAMIC_DISPATCH(add_counts)(words.subspan(first, count), 0);
  });
  std::inclusive_scan(before.begin(), before.end(), before.begin());
  for_each_range(words.size(), words_for_a_thread, threads, [&](std::size_t first, std::size_t count) {
    for (u64& word : words.subspan(first, first != 0 ? count : 0)) word += before[first / words_for_a_thread] << 32;
  });
  size_ = before.back();
}

void DenseIndex::find(const u64* keys, std::size_t rows, u64* numbers) const {
  HWY_DYNAMIC_DISPATCH(find_dense_keys)(words_.view(), least_, keys, rows, numbers);
}

}  // namespace graphynx
#endif
