#pragma once

#include <functional>

#include "columns/row_store.hpp"
#include "operators/key_index.hpp"

namespace graphynx {

// The order in which keys of these types become words: text first.
std::vector<std::size_t> text_first(const std::vector<DType>& types);

// Which words stand for a join's key: one for each column in `order`, which is 0 where that is null, and then a flag
// for each column in `null_flags`. A row with a null in any other key column matches nothing.
struct KeyLayout {
  std::vector<std::size_t> order;
  std::vector<std::size_t> null_flags;
  KeyShape shape;
};

// Turns the first columns of a chunk into keys, a block at a time.
class KeyLoader {
 public:
  explicit KeyLoader(const KeyLayout& layout);

  void load(const Chunk& rows, std::size_t first, std::size_t count);
  const KeyBlock& keys() const { return keys_; }
  // A flag for each row that can match at all. Null if all can.
  const u8* can_match() const { return has_nulls_ ? can_match_ : nullptr; }

 private:
  const KeyLayout& layout_;
  std::vector<u64> words_;
  std::vector<GxText> texts_;
  KeyBlock keys_;
  bool has_nulls_ = false;
  u8 can_match_[KeyIndex::block_rows]{};
};

// The rows that a lookup table is built from, cut into morsels for threads.
class BuildSide {
 public:
  struct Morsel {
    std::size_t part;
    std::size_t first;
    std::size_t rows;
    // Among all the rows.
    std::size_t first_row;
  };

  BuildSide(const RowStore& rows, unsigned threads);

  const RowStore& store() const { return store_; }
  std::size_t rows() const { return store_.rows(); }
  unsigned threads() const { return threads_; }
  std::span<const Morsel> morsels() const { return morsels_; }
  // In parallel. `visit` gets a morsel's number and its rows.
  void for_each(const std::function<void(std::size_t, const Chunk&)>& visit) const;

 private:
  const RowStore& store_;
  unsigned threads_;
  std::vector<Morsel> morsels_;
};

}  // namespace graphynx
