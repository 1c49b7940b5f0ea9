#include "operators/sort/ranked_keys.hpp"

#include "base/threads.hpp"
#include "columns/vector_builder.hpp"
#include "operators/sort/sort_words.hpp"
#include "operators/sort/sorted_order.hpp"

namespace graphynx {
namespace {

// An entry's rank is the count of the entries that are less, since a dictionary may have a text twice.
Buffer<u32> rank_entries(const Vector& entries, unsigned threads) {
  const Buffer<u32> order = sorted_order({{entries}, entries.rows}, leading_keys(1), threads);
  const auto is_less = [&](u32 a, u32 b) { return compare_texts(entries.text(a), entries.text(b)) < 0; };
  Buffer<u32> ranks(entries.rows);
  for_each_range(entries.rows, 1 << 14, threads, [&](std::size_t first, std::size_t count) {
    std::size_t rank = std::lower_bound(order.data(), order.data() + first, order[first], is_less) - order.data();
    for (std::size_t place = first; place < first + count; ++place) {
      if (place != first && is_less(order[place - 1], order[place])) rank = place;
      ranks[order[place]] = static_cast<u32>(rank);
    }
  });
  return ranks;
}

}  // namespace

RankedKeys::RankedKeys(const Chunk& rows, std::span<const SortKey> keys, std::size_t most_entries, unsigned threads) {
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const Vector& column = rows.columns[keys[key].column];
    if (column.codes != nullptr && column.dictionary->rows <= most_entries)
      dictionaries_.push_back({key, column.dictionary, rank_entries(*column.dictionary, threads)});
  }
}

Chunk RankedKeys::apply(Chunk rows, std::span<const SortKey> keys) const {
  for (const auto& [key, entries, entry_ranks] : dictionaries_) {
    Vector& texts = rows.columns[keys[key].column];
    if (texts.codes == nullptr || texts.dictionary != entries) continue;
    VectorBuilder ranked(DType::u32, 1, texts.rows);
    u32* __restrict const ranks = ranked.extend<u32>(texts.rows, texts.valid);
    for (std::size_t row = 0; row < texts.rows; ++row) ranks[row] = in_register(entry_ranks[texts.codes[row]]);
    texts = ranked.finish();
  }
  return rows;
}

}  // namespace graphynx
