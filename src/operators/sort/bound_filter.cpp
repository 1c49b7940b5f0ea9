#include "operators/sort/bound_filter.hpp"

#include "operators/sort/sort_kernels.hpp"
#include "operators/sort/sort_words.hpp"

// The first key of a block of rows is compared with vector instructions, which rules out nearly all of them. Only the
// rows that tie go on to the next key.
namespace graphynx {
namespace {

constexpr std::size_t filter_block = 256;

u128 first_16_bytes(GxText text) {
  return u128{leading_bytes(text.p, std::min(text.n, 8U))} << 64 |
         leading_bytes(text.p + 8, std::clamp(text.n, 8U, 16U) - 8);
}

// Gives the rows words, and returns one for the bound, such that a row compares with the bound as their words do. A
// null row's word is only sure to be at most the bound's if the row comes first.
u64 load_bound_words(const Vector& column, const SortKey& key, const Vector& bound, RowSet rows, u64* words) {
  if (!bound.is_valid(0)) {
    for (std::size_t i = 0; i < rows.count; ++i) words[i] = !column.is_valid(rows[i]) ? 1 : key.nulls_first ? 2 : 0;
    return 1;
  }
  const u64 flip = flip_of(key);
  u64 bound_word = 1 ^ flip;
  if (column.dtype.is_variable()) {
    const GxText whole = bound.text(0);
    for_each_text(column, rows, [words, whole, flip, head = first_16_bytes(whole)](std::size_t i, GxText text) {
      const u128 start = first_16_bytes(text);
      words[i] = (start < head ? 0 : 2) ^ flip;
      if (start == head) [[unlikely]]
        words[i] = static_cast<u64>(compare_texts(text, whole) + 1) ^ flip;
    });
  } else {
    load_sort_words(column, key, 0, rows, words);
    load_sort_words(bound, key, 0, {0, 1}, &bound_word);
  }
  const u64 for_null = key.nulls_first ? 0 : ~u64{0};
  for (std::size_t i = 0; column.valid != nullptr && i < rows.count; ++i)
    words[i] ^= (words[i] ^ for_null) & (column.valid[rows[i]] - u64{1});
  return bound_word;
}

}  // namespace

LargeVector<u32> rows_up_to(const Chunk& rows, std::span<const SortKey> keys, const Chunk& bound,
                            std::size_t end_of_equals) {
  LargeVector<u32> kept;
  u8 is_kept[filter_block]{};
  for (std::size_t first = 0; first < rows.rows; first += filter_block) {
    const std::size_t count = std::min(filter_block, rows.rows - first);
    u64 words[filter_block];
    u32 places[filter_block];
    u32 candidates[filter_block];
    u32 ties[filter_block];
    std::size_t candidate_count = 0;
    RowSet tied(first, count);
    for (std::size_t at = 0; at < keys.size() && tied.count != 0; ++at) {
      const Vector& column = rows.columns[keys[at].column];
      const u64 bound_word = load_bound_words(column, keys[at], bound.columns[at], tied, words);
      // On the last key, ties that would be dropped anyway need not be listed.
      const bool drops_ties = at + 1 == keys.size() && first >= end_of_equals && bound_word != 0;
      const std::size_t listed = list_at_most({words, tied.count}, bound_word - (drops_ties ? 1 : 0), places);
      const bool has_unsure_nulls = column.valid != nullptr && bound.columns[at].is_valid(0);
      std::size_t tie_count = 0;
      for (std::size_t i = 0; i < listed; ++i) {
        const u32 row = tied[places[i]];
        const bool is_null = has_unsure_nulls && column.valid[row] == 0;
        const bool is_tied = !is_null && words[places[i]] == bound_word;
        is_kept[row - first] = (is_null ? keys[at].nulls_first : !is_tied) ? 1 : 0;
        ties[tie_count] = row;
        tie_count += is_tied ? 1 : 0;
      }
      if (at == 0) std::copy_n(places, candidate_count = listed, candidates);
      tied = RowSet({ties, tie_count});
    }
    for (std::size_t i = 0; i < tied.count; ++i) is_kept[tied[i] - first] = tied[i] < end_of_equals ? 1 : 0;
    std::size_t kept_count = 0;
    for (const u32 place : std::span(candidates, candidate_count)) {
      places[kept_count] = static_cast<u32>(first + place);
      kept_count += is_kept[place];
    }
    std::copy_n(places, kept_count, kept.extend_for_overwrite(kept_count));
  }
  return kept;
}

}  // namespace graphynx
