#include "operators/sort/sort_keys.hpp"

#include "operators/sort/sort_kernels.hpp"
#include "operators/sort/sort_words.hpp"

namespace graphynx {
namespace {

constexpr std::size_t neighbour_block = 512;

u64 rank_at(const Vector& column, std::size_t row) {
  u64 rank = 0;
  load_ranks(column, row, 1, &rank);
  return rank;
}

// Sets each sign that is 0 to how the row at its place, counted from `first`, compares with the next row.
void compare_neighbours(const Vector& column, const SortKey& key, std::size_t first, std::span<i8> signs) {
  u64 words[neighbour_block + 1];
  const u8* const valid = column.valid != nullptr ? column.valid + first : nullptr;
  if (valid != nullptr) {
    for (std::size_t i = 0; i <= signs.size(); ++i) words[i] = valid[i] ^ (key.nulls_first ? 0 : 1);
    compare_with_next(words, signs);
  }
  const bool has_more = load_sort_words(column, key, 0, {first, signs.size() + 1}, words);
  for (std::size_t i = 0; valid != nullptr && i <= signs.size(); ++i) words[i] &= u64{0} - valid[i];
  compare_with_next(words, signs);
  if (!has_more) return;
  GxText texts[neighbour_block + 1];
  load_texts(column, first, signs.size() + 1, texts);
  for (std::size_t i = 0; i < signs.size(); ++i) {
    // Rows of a dictionary's entry have the very same bytes.
    const bool is_same = texts[i].p == texts[i + 1].p && texts[i].n == texts[i + 1].n;
    if (signs[i] != 0 || is_same || (valid != nullptr && valid[i] == 0)) continue;
    signs[i] = static_cast<i8>(compare_texts(texts[i], texts[i + 1]) * (key.descending ? -1 : 1));
  }
}

// Calls `visit(first, signs)` with how each row of a block compares with the next row, for as long as it returns true.
template <class Visit>
bool visit_neighbours(const Chunk& rows, std::span<const SortKey> keys, const Visit& visit) {
  // The first block is short, since it is all that most calls of `is_sorted` need.
  for (std::size_t first = 0, step = 16; first + 1 < rows.rows; first += std::exchange(step, neighbour_block)) {
    i8 block[neighbour_block];
    const std::span<i8> signs(block, std::min(step, rows.rows - 1 - first));
    std::ranges::fill(signs, 0);
    for (const SortKey& key : keys) {
      compare_neighbours(rows.columns[key.column], key, first, signs);
      if (std::memchr(block, 0, signs.size()) == nullptr) break;
    }
    if (!visit(first, signs)) return false;
  }
  return true;
}

}  // namespace

std::vector<SortKey> leading_keys(std::size_t count) {
  std::vector<SortKey> keys;
  keys.reserve(count);
  for (std::size_t column = 0; column < count; ++column) keys.push_back({column});
  return keys;
}

std::vector<std::size_t> columns_of(std::span<const SortKey> keys) {
  std::vector<std::size_t> columns(keys.size());
  std::ranges::transform(keys, columns.begin(), &SortKey::column);
  return columns;
}

std::vector<SortKey> in_turn(std::span<const SortKey> keys) {
  std::vector<SortKey> renumbered(keys.begin(), keys.end());
  for (std::size_t column = 0; SortKey& key : renumbered) key.column = column++;
  return renumbered;
}

std::weak_ordering compare_rows(std::span<const SortKey> keys, const Chunk& a, std::size_t a_row, const Chunk& b,
                                std::size_t b_row) {
  for (const SortKey& key : keys) {
    const Vector& left = a.columns[key.column];
    const Vector& right = b.columns[key.column];
    const bool is_valid = left.is_valid(a_row);
    if (is_valid != right.is_valid(b_row))
      return is_valid == key.nulls_first ? std::weak_ordering::greater : std::weak_ordering::less;
    if (!is_valid) continue;
    const std::weak_ordering order = left.dtype.is_variable() ? compare_texts(left.text(a_row), right.text(b_row)) <=> 0
                                                              : rank_at(left, a_row) <=> rank_at(right, b_row);
    if (std::is_neq(order)) return key.descending ? 0 <=> order : order;
  }
  return std::weak_ordering::equivalent;
}

void load_ranks(const Vector& from, std::size_t first, std::size_t count, u64* ranks) {
  load_flipped_ranks(from, first, count, 0, ranks);
}

void gather_ranks(const Vector& from, std::span<const u32> rows, u64* ranks) {
  load_sort_words(from, {}, 0, RowSet(rows), ranks);
}

void mark_changes(const Chunk& rows, std::span<const SortKey> keys, u8* flags) {
  if (rows.rows != 0) flags[0] = 1;
  visit_neighbours(rows, keys, [flags](std::size_t first, std::span<const i8> signs) {
    for (std::size_t i = 0; i < signs.size(); ++i) flags[first + i + 1] |= static_cast<u8>(signs[i]) & 1U;
    return true;
  });
}

bool is_sorted(const Chunk& rows, std::span<const SortKey> keys) {
  return visit_neighbours(rows, keys, [](std::size_t /*first*/, std::span<const i8> signs) {
    return std::memchr(signs.data(), 1, signs.size()) == nullptr;
  });
}

}  // namespace graphynx
