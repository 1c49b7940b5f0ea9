#include "operators/join/lookup_table.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "columns/words.hpp"
#include "expr/machine.hpp"

namespace graphynx {
namespace {

std::vector<DType> key_types(const Table& table, std::size_t key_count) {
  std::vector<DType> types;
  types.reserve(key_count);
  for (std::size_t i = 0; i < key_count; ++i) types.push_back(table.columns[i].dtype);
  return types;
}

KeyShape shape_of(const std::vector<DType>& types) {
  return {static_cast<u32>(types.size()), static_cast<u32>(std::ranges::count_if(types, &DType::is_variable))};
}

}  // namespace

std::vector<std::size_t> text_first(const std::vector<DType>& types) {
  std::vector<std::size_t> order(types.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t index) { return types[index].is_variable(); });
  return order;
}

LookupTable::LookupTable(const Table& table, std::size_t key_count) : index_(shape_of(key_types(table, key_count)), 1) {
  if (table.rows >> 31 != 0)
    throw DataError("the right side of a join has more than 2^31 rows", "put the larger table on the left");
  std::vector<u32> places = number_keys(table, key_count);
  if (repeated_row_) place_repeated_keys(places);

  const std::span<const Column> payload = std::span(table.columns).subspan(key_count);
  for (const Column& column : payload) first_words_.push_back(first_words_.back() + static_cast<u32>(column.width));
  row_words_ = first_words_.back() + static_cast<u32>((payload.size() + 63) / 64);
  rows_.extend((table.rows + 1) * row_words_);
  for (std::size_t i = 0; i < payload.size(); ++i) store_column(payload[i], i, places);
  index_.bytes().extend(text_padding);
}

std::vector<u32> LookupTable::number_keys(const Table& table, std::size_t key_count) {
  constexpr std::size_t block = KeyIndex::block_rows;
  const std::vector<std::size_t> order = text_first(key_types(table, key_count));
  std::vector<u64> words(key_count * block);
  std::vector<GxText> texts(index_.shape().texts * block);
  KeyBlock keys;
  for (std::size_t at = 0; at < words.size(); at += block) keys.words.push_back(&words[at]);
  for (std::size_t at = 0; at < texts.size(); at += block) keys.texts.push_back(&texts[at]);

  index_.reserve(table.rows);
  std::vector<u32> entries(table.rows);
  for (std::size_t first = 0; first < table.rows; first += block) {
    const std::size_t rows = std::min(block, table.rows - first);
    std::vector<u8> is_whole(rows, 1);
    for (std::size_t i = 0; i < key_count; ++i) {
      const Column& column = table.columns[order[i]];
      load_keys(column, first, rows, &words[i * block]);
      for (std::size_t row = 0; row < rows; ++row) is_whole[row] &= column.valid[first + row];
      for (std::size_t row = 0; row < rows && i < keys.texts.size(); ++row)
        texts[i * block + row] = as_text(column.text(first + row));
    }
    index_.insert(keys, rows, is_whole.data(), &entries[first]);
  }
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (entries[row] != 0 && ++*index_.own_words(entries[row]) > 1 && !repeated_row_) repeated_row_ = row;
  }
  return entries;
}

// Turns each row's entry into its place among rows that are grouped by key.
void LookupTable::place_repeated_keys(std::vector<u32>& places) {
  std::vector<u32> next_place(index_.entry_count());
  u32 first = 1;
  for (u32 entry = 1; entry < next_place.size(); ++entry) {
    u64& word = *index_.own_words(entry);
    next_place[entry] = first;
    word = pair(word, first);
    first += high_of(word);
  }
  for (u32& place : places) place = place == 0 ? 0 : next_place[place]++;
}

void LookupTable::store_column(const Column& column, std::size_t index, const std::vector<u32>& places) {
  const bool is_text = column.dtype.is_variable();
  std::vector<u64> words(is_text ? 0 : column.size() * column.width);
  if (!is_text) load_words(column, 0, 1, words.size(), words.data());
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (places[row] == 0 || column.valid[row] == 0) continue;
    u64* stored = &rows_[std::size_t{places[row]} * row_words_];
    stored[validity_word(index)] |= validity_bit(index);
    if (is_text) {
      stored[first_word(index)] = index_.store_text(as_text(column.text(row)));
    } else {
      std::copy_n(&words[row * column.width], column.width, stored + first_word(index));
    }
  }
}

void LookupTable::probe(const KeyBlock& keys, std::size_t rows, u64* matches) const {
  u32 entries[KeyIndex::block_rows];
  index_.find(keys, rows, entries);
  if (repeated_row_) {
    for (std::size_t row = 0; row < rows; ++row) matches[row] = *index_.own_words(entries[row]);
  } else {
    std::copy_n(entries, rows, matches);
  }
}

}  // namespace graphynx
