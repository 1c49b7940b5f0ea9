#pragma once

#include "columns/vector.hpp"
#include "operators/aggregate/group_table.hpp"

// A fragment is what one thread has, at one time, for one partition of an aggregate: some rows, or some partial groups.
// It is one stretch of words with its text at the end, so it goes to disk and comes back as it is.
namespace graphynx {

struct HashSplit {
  // There are 2^bits partitions, and at least two.
  u32 bits;
  // Each level has a hash of its own, which is not that of a table's slots either.
  u32 level;

  std::size_t partitions() const { return std::size_t{1} << bits; }
};

// A fragment for each partition.
struct Fragments {
  // As RowStore::add takes them. Each word is a row.
  Chunk words;
  std::vector<u32> starts;
  u64 first_position;
  // The count of rows or groups, and the bytes of their text.
  std::size_t records;
  std::size_t text_bytes;
  // Of the keys in partition 0, with the bits that are left for them to differ in at the top.
  std::vector<u32> sampled_hashes;
};

Fragments split_groups(const GroupLayout& layout, const PartialGroups& groups, HashSplit split);

// What a fragment keeps of each row: the arguments that are neither constant nor repeated, and the position if it is
// needed. The position counts as the argument after the last.
struct StoredArray {
  u32 argument;
  Kind kind;
};

// Gathers rows until there are enough for each partition.
class RowBuffer {
 public:
  RowBuffer(const GroupLayout& layout, HashSplit split, std::size_t most_bytes);

  // Some rows of the block, in order.
  void add(const GroupBlock& block, std::span<const u16> rows);
  bool is_empty() const { return rows_ == 0; }
  bool is_full() const { return rows_ >= most_rows_ || rows_ * row_bytes_ + texts_.size() >= most_bytes_; }
  // The buffer is then empty.
  Fragments split();

 private:
  struct Array : StoredArray {
    // Flags, words, or references to `texts_`.
    Buffer<u64> memory;
    bool has_text = false;

    u8* flags() const { return reinterpret_cast<u8*>(memory.data()); }
  };

  void add_texts(Array& array, const GroupBlock& block, std::span<const u16> rows);

  const GroupLayout& layout_;
  HashSplit split_;
  std::size_t most_bytes_;
  std::size_t row_bytes_ = 0;
  std::size_t most_rows_;
  std::size_t rows_ = 0;
  u64 first_position_ = 0;
  std::vector<Array> arrays_;
  Buffer<u32> hashes_;
  TextHeap texts_;
};

// Adds fragments to tables.
class FragmentReader {
 public:
  explicit FragmentReader(const GroupLayout& layout);

  void add_to(GroupTable& table, const u64* fragment);

 private:
  const GroupLayout& layout_;
  std::vector<StoredArray> stored_;
  std::vector<const void*> arrays_;
  // By argument, for constants and for the arrays that must be unpacked.
  std::vector<Buffer<u64>> blocks_;
};

}  // namespace graphynx
