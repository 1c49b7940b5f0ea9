#pragma once

#include <optional>

#include "operators/join/bloom_filter.hpp"
#include "operators/join/dense_index.hpp"

namespace graphynx {

// The right side of a join, or the categories of a one-hot, ready to be probed. All threads build it.
//
// Its rows count from 1, and those of one key are neighbours in their order. Row 0 is all null, and is what a miss
// gets. A row is a word for each element of each column, and then words with a bit for each column that may be null.
class LookupTable {
 public:
  struct Options {
    // The first so many columns.
    std::size_t keys = 1;
    unsigned threads = 1;
    // Only the CPU can use a dense index or a Bloom filter. Without the first, rows whose keys do not repeat keep their
    // numbers.
    bool is_for_cpu = false;
    bool nulls_match = false;
    // Nobody will ask how often a key is there, or for its rows.
    bool only_tells_presence = false;
  };

  LookupTable(const RowStore& rows, const Options& options);

  // At most what the table takes while it is built.
  static u64 bytes_for(const Chunk& shape, std::size_t keys, u64 rows, u64 row_bytes);
  static constexpr u64 most_rows = (u64{1} << 31) - 1;

  // For each row the first match, or 0. If keys repeat, the high half of the word is the number of matches.
  void probe(const KeyBlock& keys, std::size_t rows, u64* matches) const;

  const KeyLayout& key_layout() const { return layout_; }
  // The first row of the source whose key came before, if there is one.
  std::optional<std::size_t> repeated_row() const { return repeated_row_; }
  // The keys in the order of their rows, if each row has one, of one exact word and its own, and they are very few.
  std::vector<u64> few_keys() const;

  // With a dense index, this only holds the bytes of text.
  const KeyIndex& index() const { return index_; }
  const LargeVector<u64>& rows() const { return rows_; }
  u32 row_words() const { return row_words_; }
  // Columns count from the first after the keys. Text refers to the index's bytes.
  u32 first_word(std::size_t column) const { return first_words_[column]; }
  // The word and the bit that are set where a column is not null. Empty if it is null only in row 0.
  std::optional<std::pair<u32, u64>> validity_of(std::size_t column) const;

 private:
  void lay_out_rows(const RowStore& rows, std::size_t keys);
  Buffer<u32> number_dense_keys(const BuildSide& side) const;
  bool find_few(const KeyBlock& keys, std::size_t rows, u32* entries) const;
  void store_rows(const Chunk& from, const u32* places, u64 text_start);

  KeyLayout layout_;
  KeyIndex index_;
  std::optional<BloomFilter> filter_;
  std::optional<DenseIndex> dense_;
  // By the number that a dense index gives, if keys repeat.
  Buffer<u64> dense_matches_;
  std::optional<std::size_t> repeated_row_;
  bool has_plain_keys_ = false;

  std::vector<u32> first_words_{0};
  std::vector<std::optional<u32>> validity_bits_;
  u32 row_words_ = 0;
  LargeVector<u64> rows_;
};

}  // namespace graphynx
