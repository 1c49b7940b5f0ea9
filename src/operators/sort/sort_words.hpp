#pragma once

#include <algorithm>

#include "columns/vector_access.hpp"
#include "operators/sort/sort_keys.hpp"

// A row's keys, read as a series of 64-bit *sort words*. Two rows are in the order of their first words that differ. A
// value that is not text is one word, its rank. Text has a word for each seven bytes, whose low byte tells how much of
// the text is left. Nulls have no words, so each user sets them apart.
namespace graphynx {

inline constexpr std::size_t text_word_bytes = 7;

// One of the words of each row.
struct WordPlace {
  std::size_t key = 0;
  // In text.
  std::size_t offset = 0;

  WordPlace next(bool text_goes_on) const {
    return text_goes_on ? WordPlace{key, offset + text_word_bytes} : WordPlace{key + 1};
  }
};

// Some rows of a chunk: those that are listed, or else neighbours.
struct RowSet {
  RowSet(std::size_t first_row, std::size_t rows) : first(first_row), count(rows) {}
  explicit RowSet(std::span<const u32> rows) : listed(rows.data()), count(rows.size()) {}

  u32 operator[](std::size_t i) const { return listed != nullptr ? listed[i] : static_cast<u32>(first + i); }
  RowSet slice(std::size_t from, std::size_t rows) const {
    return listed != nullptr ? RowSet({listed + from, rows}) : RowSet(first + from, rows);
  }

  const u32* listed = nullptr;
  std::size_t first = 0;
  std::size_t count;
};

// What the words of a key are xored with.
inline u64 flip_of(const SortKey& key) { return key.descending ? ~u64{0} : 0; }

// The first bytes of padded text, up to 8, as the high end of a word.
inline u64 leading_bytes(const u8* text, std::size_t bytes) {
  static constexpr u64 masks[] = {
      0,      ~u64{0} << 56, ~u64{0} << 48, ~u64{0} << 40, ~u64{0} << 32, ~u64{0} << 24, ~u64{0} << 16, ~u64{0} << 8,
      ~u64{0}};
  return __builtin_bswap64(load_unaligned<u64>(text)) & masks[bytes];
}

// It is never 0 or all ones, so those two can stand for what lies before and after.
inline u64 text_word(GxText text, std::size_t offset) {
  const std::size_t start = std::min<std::size_t>(offset, text.n);
  const std::size_t left = std::min(text.n - start, text_word_bytes + 1);
  return (leading_bytes(text.p + start, left) & ~u64{0xFF}) | (left + 1);
}

// Whether the key of a row that has this word has another.
inline bool text_goes_on(const Vector& column, const SortKey& key, u64 word) {
  return column.dtype.is_variable() && ((word ^ flip_of(key)) & 0xFF) == text_word_bytes + 2;
}

// Of padded texts: -1, 0 or 1.
inline int compare_texts(GxText a, GxText b) {
  const std::size_t bytes = std::min(a.n, b.n);
  std::size_t at = 0;
  while (at + 8 < bytes && load_unaligned<u64>(a.p + at) == load_unaligned<u64>(b.p + at)) at += 8;
  const std::size_t left = std::min<std::size_t>(bytes - at, 8);
  const u128 first = u128{leading_bytes(a.p + at, left)} << 64 | a.n;
  const u128 second = u128{leading_bytes(b.p + at, left)} << 64 | b.n;
  return (first > second ? 1 : 0) - (first < second ? 1 : 0);
}

// Calls `visit(i, text)` for each of the rows.
template <class Visit>
void for_each_text(const Vector& column, RowSet rows, const Visit& visit) {
  with_offsets(column, [&, bytes = column.values<u8>(), codes = column.codes](const auto* offsets) {
    const auto visit_entries = [&](const auto& entry_of) {
      for (std::size_t i = 0; i < rows.count; ++i) {
        const std::size_t entry = in_register(entry_of(i));
        visit(i, gx_text(bytes + offsets[entry], static_cast<u32>(offsets[entry + 1] - offsets[entry])));
      }
    };
    if (codes != nullptr) return visit_entries([&](std::size_t i) { return codes[rows[i]]; });
    if (rows.listed != nullptr) return visit_entries([&](std::size_t i) { return rows.listed[i]; });
    visit_entries([&](std::size_t i) { return rows.first + i; });
  });
}

// Returns whether the key of any of the rows has another word.
bool load_sort_words(const Vector& column, const SortKey& key, std::size_t offset, RowSet rows, u64* words);

// The first offset, from `offset` on, at which the texts of the rows differ or one of them ends.
std::size_t end_of_common_prefix(const Vector& column, RowSet rows, std::size_t offset);

}  // namespace graphynx
