#pragma once

#include <graphynx/table.hpp>
#include <optional>

#include "operators/key_index.hpp"

namespace graphynx {

// The order in which keys of these types become words: text first.
std::vector<std::size_t> text_first(const std::vector<DType>& types);

// The right side of a join, or the categories of a one-hot, ready to be probed.
// Its rows count from 1 and keep their order within a key. Row 0 is all null, and is what a miss gets.
// A row is a word for each element of each column, and then words with a bit for each column that is not null.
class LookupTable {
 public:
  // The first `key_count` columns are the keys. Rows with a null key can match nothing, and are left out.
  LookupTable(const Table& table, std::size_t key_count);

  // For each row the first match, or 0. If keys repeat, the high half of the word is the number of matches.
  void probe(const KeyBlock& keys, std::size_t rows, u64* matches) const;

  // A row of the source table whose key came before, if there is one.
  std::optional<std::size_t> repeated_row() const { return repeated_row_; }
  const KeyIndex& index() const { return index_; }
  const LargeVector<u64>& rows() const { return rows_; }
  u32 row_words() const { return row_words_; }
  // Columns count from the first after the keys. Text refers to the index's bytes.
  u32 first_word(std::size_t column) const { return first_words_[column]; }
  u32 validity_word(std::size_t column) const { return first_words_.back() + static_cast<u32>(column / 64); }
  static u64 validity_bit(std::size_t column) { return u64{1} << (column % 64); }

 private:
  std::vector<u32> number_keys(const Table& table, std::size_t key_count);
  void place_repeated_keys(std::vector<u32>& places);
  void store_column(const Column& column, std::size_t index, const std::vector<u32>& places);

  KeyIndex index_;
  std::optional<std::size_t> repeated_row_;
  std::vector<u32> first_words_{0};
  u32 row_words_ = 0;
  LargeVector<u64> rows_;
};

}  // namespace graphynx
