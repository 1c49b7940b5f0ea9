#include "operators/sort/packed_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <numeric>

#include "base/large_vector.hpp"
#include "operators/sort/key_packer.hpp"
#include "operators/sort/ranked_keys.hpp"

// The sort works in rounds. A round packs as much of the keys as fits above each row's number in one word, and sorts
// those words, so equal rows keep their order. Each run of rows that tie gets a round of its own, on the keys that are
// left. Keys of few bits are sorted by counting.
namespace graphynx {
namespace {

// Up to here, comparing rows costs less than packing them.
constexpr std::size_t few_tied_rows = 4;
constexpr unsigned most_counted_bits = 16;

class PackedSort {
 public:
  PackedSort(const Chunk& rows, std::span<const SortKey> keys, const KeySorter& on_device, u32* order)
      : rows_(rows), keys_(keys), on_device_(on_device), packer_(rows, keys), order_(order) {}

  void run() {
    sort_round({0, rows_.rows}, order_, {});
    while (!ties_.empty()) {
      const Tie tie = ties_.back();
      ties_.pop_back();
      sort_round(RowSet(tie.rows), tie.rows.data(), tie.rest);
    }
  }

 private:
  struct Tie {
    std::span<u32> rows;
    WordPlace rest;
  };

  // `sorted` may be the list of `rows` itself.
  void sort_round(RowSet rows, u32* sorted, WordPlace from) {
    const auto row_bits = std::max<unsigned>(std::bit_width(rows.count - 1), 1);
    const auto [integers, bits, rest] = packer_.pack(rows, from, 64 - row_bits);
    const bool is_last = rest.key == keys_.size();
    const bool is_first = rows.listed == nullptr;
    const bool uses_device = is_first && on_device_;
    if (!is_first && bits == 0) return;

    // The places among `rows`, in order.
    u32* const places = is_first ? sorted : reinterpret_cast<u32*>(packer_.scratch());
    if (is_last && !uses_device && bits <= std::min(row_bits + 1, most_counted_bits)) {
      sort_by_counting(integers, bits, places);
    } else if (is_last && !uses_device && bits + row_bits <= 32) {
      sort_numbered<u32>(integers, row_bits, places, places);
    } else {
      sort_numbered<u64>(integers, row_bits, integers.data(), places, uses_device);
    }
    if (!is_first) {
      for (std::size_t i = 0; i < rows.count; ++i) places[i] = in_register(rows.listed[places[i]]);
      std::copy_n(places, rows.count, sorted);
    }
    if (!is_last) find_ties(integers, row_bits, sorted, rest);
  }

  void sort_by_counting(std::span<const u64> integers, unsigned bits, u32* __restrict places) {
    const std::size_t values = std::size_t{1} << bits;
    u32* __restrict const next = counts_.reserve(values);
    std::fill_n(next, values, 0);
    for (const u64 integer : integers) ++next[integer];
    std::exclusive_scan(next, next + values, next, 0U);
    for (std::size_t i = 0; i < integers.size(); ++i) places[next[integers[i]]++] = static_cast<u32>(i);
  }

  template <class Word>
  void sort_numbered(std::span<const u64> integers, unsigned row_bits, Word* words, u32* places,
                     bool uses_device = false) const {
    const std::size_t count = integers.size();
    for (std::size_t i = 0; i < count; ++i) words[i] = static_cast<Word>(integers[i] << row_bits | i);
    if (uses_device) {
      LargeVector<u64> pairs(2 * count);
      for (std::size_t i = 0; i < count; ++i) pairs[2 * i] = words[i];
      on_device_({pairs.data(), pairs.size()});
      for (std::size_t i = 0; i < count; ++i) words[i] = static_cast<Word>(pairs[2 * i]);
    } else if (!std::is_sorted(words, words + count)) {
      hwy::VQSort(words, count, hwy::SortAscending());
    }
    const auto mask = static_cast<u32>((u64{1} << row_bits) - 1);
    for (std::size_t i = 0; i < count; ++i) places[i] = static_cast<u32>(words[i]) & mask;
  }

  void find_ties(std::span<const u64> words, unsigned row_bits, u32* sorted, WordPlace rest) {
    for (std::size_t first = find_tie(words, 0, row_bits); first < words.size();) {
      std::size_t end = first + 2;
      while (end < words.size() && (words[end] ^ words[first]) >> row_bits == 0) ++end;
      const std::span<u32> tied(sorted + first, sorted + end);
      tied.size() > few_tied_rows ? ties_.push_back({tied, rest}) : sort_by_insertion(tied, keys_.subspan(rest.key));
      first = find_tie(words, end, row_bits);
    }
  }

  void sort_by_insertion(std::span<u32> tied, std::span<const SortKey> keys) const {
    for (std::size_t next = 1; next < tied.size(); ++next) {
      for (std::size_t at = next; at != 0 && std::is_lt(compare_rows(keys, rows_, tied[at], rows_, tied[at - 1])); --at)
        std::swap(tied[at], tied[at - 1]);
    }
  }

  const Chunk& rows_;
  std::span<const SortKey> keys_;
  const KeySorter& on_device_;
  KeyPacker packer_;
  u32* order_;
  Buffer<u32> counts_;
  std::vector<Tie> ties_;
};

}  // namespace

Buffer<u32> packed_sort(const Chunk& rows, std::span<const SortKey> keys, const KeySorter& on_device) {
  Buffer<u32> order(rows.rows);
  // The sort is stable, so a last key that is already in order decides nothing.
  while (!keys.empty() && is_sorted(rows, keys.last(1))) keys = keys.first(keys.size() - 1);
  if (rows.rows == 0 || (keys.empty() && !on_device)) {
    std::iota(order.data(), order.data() + rows.rows, 0U);
    return order;
  }
  const RankedKeys ranked(rows, keys, rows.rows / 2, 1);
  const Chunk keyed = ranked.is_empty() ? Chunk() : ranked.apply(rows, keys);
  PackedSort(ranked.is_empty() ? rows : keyed, keys, on_device, order.data()).run();
  return order;
}

}  // namespace graphynx
