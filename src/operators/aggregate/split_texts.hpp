#pragma once

#include "operators/aggregate/group_layout.hpp"

// A text key of 8 to 15 bytes fits in two words, and then needs neither a hash of its bytes, nor a copy of them, nor a
// second comparison. The head is its first 8 bytes. The tail has the rest, and its size in the top byte. The tail of a
// longer text is its hash, and stands where any text's key word does. Null has two zeros.
namespace graphynx {

// Gives the blocks of a layout that `splits_texts` their heads and tails.
class TextSplitter {
 public:
  explicit TextSplitter(const GroupLayout& layout);

  // Takes the arguments of the instruction. The result lasts until the next call.
  const void* const* split(std::span<const void* const> arrays, std::size_t rows);

 private:
  const GroupLayout& layout_;
  std::vector<const void*> arrays_;
  Buffer<u64> words_;
};

// For a tail that is no hash. The text is in `room`, which has two words.
inline GxText join_text(u64 head, u64 tail, u64* room) {
  room[0] = head;
  room[1] = tail;
  return gx_text(reinterpret_cast<const u8*>(room), static_cast<u32>(tail >> 56));
}

}  // namespace graphynx
