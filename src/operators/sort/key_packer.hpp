#pragma once

#include "base/buffer.hpp"
#include "operators/sort/sort_kernels.hpp"
#include "operators/sort/sort_words.hpp"

namespace graphynx {

// Packs the keys of some rows into one integer for each, as far as they fit. Only what differs among those rows takes
// room: a number's distance from the least, the bits of each byte of text that vary, and a flag if only some are null.
class KeyPacker {
 public:
  struct Packed {
    // Valid until the next call. Rows whose integers differ are in the order of those.
    std::span<u64> integers;
    unsigned bits;
    // The first word that did not go in whole.
    WordPlace rest;
  };

  KeyPacker(const Chunk& rows, std::span<const SortKey> keys)
      : rows_(rows), keys_(keys), words_(rows.rows), packed_(rows.rows) {}

  // The rows are equal in the words before `from`. `room` is less than 64 bits.
  Packed pack(RowSet rows, WordPlace from, unsigned room);

  // A word for each row of the chunk, which the caller may use between calls.
  u64* scratch() const { return words_.data(); }

 private:
  // These return whether all went in.
  bool put_key(RowSet rows, WordPlace& at);
  bool put_number(std::span<const u64> words);
  bool put_text(std::span<const u64> words);
  bool put_fields(std::span<const u64> words, u64 least, std::span<BitField> fields);

  const Chunk& rows_;
  std::span<const SortKey> keys_;
  Buffer<u64> words_;
  Buffer<u64> packed_;
  Buffer<u32> stand_ins_;
  unsigned room_ = 0;
};

}  // namespace graphynx
