#include "operators/by_key/key_numbers.hpp"

#include <algorithm>

#include "columns/vector_access.hpp"
#include "columns/vector_builder.hpp"
#include "operators/sort/sorted_order.hpp"

namespace graphynx {
namespace {

constexpr std::size_t step_rows = 512;

// Returns whether the words stand for the values exactly.
bool fold_into_hashes(const Vector& key, std::optional<u64> seed, u64* __restrict hashes) {
  const bool goes_by_entry = key.codes != nullptr && key.dictionary->rows < key.rows;
  const Buffer<u64> entries(goes_by_entry ? key.dictionary->rows : 0);
  if (goes_by_entry) load_keys(*key.dictionary, 0, entries.size(), entries.data());
  u64 all_bits = 0;
  for (std::size_t first = 0; first < key.rows; first += step_rows) {
    const std::size_t count = std::min(step_rows, key.rows - first);
    u64 words[step_rows];
    if (!goes_by_entry) load_keys(key, first, count, words);
    for (std::size_t i = 0; goes_by_entry && i < count; ++i) words[i] = in_register(entries[key.codes[first + i]]);
    for (std::size_t i = 0; key.dtype.is_variable() && i < count; ++i) all_bits |= words[i];
    for (std::size_t i = 0; key.valid != nullptr && i < count; ++i)
      words[i] ^= (words[i] ^ KeyHashes::null_word) & (key.valid[first + i] - u64{1});
    if (!seed) {
      for (std::size_t i = 0; i < count; ++i) hashes[first + i] = gx_hash(hashes[first + i], in_register(words[i]));
      continue;
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) hashes[first + i] = gx_hash(*seed, in_register(words[i]));
  }
  return key.valid == nullptr && !gx_key_is_hashed(all_bits);
}

void flag_equal_values(const Vector& own, const Vector& theirs, u8* __restrict flags) {
  if (own.dtype.is_variable()) {
    GxText texts[2][step_rows];
    load_texts(own, 0, own.rows, texts[0]);
    load_texts(theirs, 0, own.rows, texts[1]);
    std::transform(texts[0], texts[0] + own.rows, texts[1], flags,
                   [](GxText a, GxText b) { return (a.p == b.p && a.n == b.n) || gx_text_equal(a, b); });
    return;
  }
  u64 words[2][step_rows];
  load_keys(own, 0, own.rows, words[0]);
  load_keys(theirs, 0, own.rows, words[1]);
  std::transform(words[0], words[0] + own.rows, words[1], flags, std::equal_to());
}

// Whether a key is new is hard to predict, so only a slot that has another key takes a branch.
std::size_t number_hashes(std::span<const u64> hashes, u32* __restrict numbers, u32* __restrict first_rows) {
  const Buffer<u32> table(std::bit_ceil(3 * hashes.size() + 2));
  u32* __restrict const slots = table.data();
  std::ranges::fill(table.view(), no_row);
  const Buffer<u64> known(hashes.size() + 1);
  u64* __restrict const hash_of = known.data();
  const int shift = std::countl_zero(table.size()) + 1;
  u32 count = 0;
  for (std::size_t row = 0; row < hashes.size(); ++row) {
    const u64 hash = hash_of[count] = hashes[row];
    first_rows[count] = static_cast<u32>(row);
    std::size_t slot = hash >> shift;
    u32 number = std::min(slots[slot], count);
    while (hash_of[number] != hash) [[unlikely]] {
      slot = (slot + 1) & (table.size() - 1);
      number = std::min(slots[slot], count);
    }
    numbers[row] = slots[slot] = number;
    count += static_cast<u32>(number == count);
  }
  return count;
}

std::size_t number_by_sorting(const Chunk& keys, u32* numbers, u32* first_rows) {
  const std::vector<SortKey> all = leading_keys(keys.columns.size());
  const Buffer<u32> order = sorted_order(keys, all);
  std::vector<u8> is_new(keys.rows);
  mark_changes(take(keys, order.view()), all, is_new.data());
  u32 count = 0;
  for (std::size_t place = 0; place < keys.rows; ++place) {
    if (is_new[place] != 0) first_rows[count++] = order[place];
    numbers[order[place]] = count - 1;
  }
  return count;
}

}  // namespace

KeyHashes::KeyHashes(const Chunk& keys, u64 seed) : of_row(keys.rows), are_exact(keys.columns.size() == 1) {
  for (std::optional<u64> start = seed; const Vector& key : keys.columns)
    are_exact = fold_into_hashes(key, std::exchange(start, std::nullopt), of_row.data()) && are_exact;
}

void clear_unequal(const Chunk& keys, const Chunk& others, std::span<const u32> other_rows, u8* flags) {
  for (std::size_t column = 0; column < keys.columns.size(); ++column) {
    const Vector& from = others.columns[column];
    // Text is read where it lies, by taking the rows for its codes.
    Vector by_row = from;
    for (std::size_t first = 0; first < keys.rows; first += step_rows) {
      const std::span<const u32> rows = other_rows.subspan(first, std::min(step_rows, keys.rows - first));
      const Vector own = keys.columns[column].slice(first, rows.size());
      by_row.codes = rows.data();
      u8 are_equal[step_rows];
      flag_equal_values(own, from.dtype.is_variable() && from.codes == nullptr ? by_row : take(from, rows), are_equal);
      u8 valid[2][step_rows];
      load_validity(own, 0, own.rows, valid[0]);
      gather_validity(from, rows, valid[1]);
      for (std::size_t i = 0; i < own.rows; ++i)
        flags[first + i] &= (valid[0][i] & valid[1][i] & are_equal[i]) | ((valid[0][i] | valid[1][i]) ^ 1);
    }
  }
}

KeyNumbers::KeyNumbers(const Chunk& keys) : numbers(DType::u32), first_rows(keys.rows + 1) {
  VectorBuilder builder(DType::u32, 1, keys.rows);
  u32* const of_row = builder.extend<u32>(keys.rows);
  const KeyHashes hashes(keys, 0);
  count = number_hashes(hashes.of_row.view(), of_row, first_rows.data());
  if (!hashes.are_exact) {
    const Buffer<u32> firsts(keys.rows);
    std::transform(of_row, of_row + keys.rows, firsts.data(), [&](u32 number) { return first_rows[number]; });
    const Buffer<u8> are_equal(keys.rows);
    std::ranges::fill(are_equal.view(), 1);
    clear_unequal(keys, keys, firsts.view(), are_equal.data());
    // Two keys have one hash.
    if (std::ranges::count(are_equal.view(), 0) != 0) count = number_by_sorting(keys, of_row, first_rows.data());
  }
  numbers = builder.finish();
}

}  // namespace graphynx
