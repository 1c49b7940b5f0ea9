#pragma once

#include <optional>

#include "expr/primitives.hpp"
#include "graph/accumulation.hpp"
#include "operators/key_index.hpp"

namespace graphynx {

// How an aggregate keeps a group, on the host and on devices. A group's entry is its key's words, a reference for each
// text of its key, and then its state. The state's first word is the complement of the position at which the group
// first appeared, and the accumulators follow.
struct GroupLayout {
  struct Accumulator {
    Accumulation kind;
    // Within the state.
    u32 offset;
  };
  // An argument of the `aggregate` instruction.
  struct Argument {
    Kind kind;
    // The first argument that has the same value.
    u32 original;
    std::optional<u64> constant;
  };

  // A word for each key, 0 where it is null. If a key may be null, words with a bit for each null key follow.
  KeyShape shape;
  // If so, the last words are a head for each text: see split_texts.hpp. The instruction then gives, for the two words
  // of a text, only whether it is valid. Devices never have such a layout.
  bool splits_texts = false;
  // The key that each word stands for.
  std::vector<std::size_t> key_order;
  std::vector<Accumulator> accumulators;
  std::vector<Argument> arguments;
  // For each measure, the offsets of the accumulators that it reads.
  std::vector<std::vector<u32>> measures;
  // The words of the state that refer to text.
  std::vector<u32> text_offsets;
  u32 state_words = 1;
  // If not, nothing can tell where a group first appeared.
  bool needs_positions = true;

  // Returns its offset.
  u32 add_accumulator(Accumulation kind);
  u32 first_head() const { return shape.words - (splits_texts ? shape.texts : 0); }
  u32 key_words() const { return shape.words + shape.texts; }
  u32 stride() const { return key_words() + state_words; }
  u64 first_position(const u64* entry) const { return ~entry[key_words()]; }
};

// Where a row stands in the input, given how many rows of its batch came before it.
constexpr u64 position_of(u64 sequence, u64 row) { return sequence << 32 | row; }

// Up to `most_rows` rows, as an aggregate takes them.
struct GroupBlock {
  static constexpr std::size_t most_rows = KeyIndex::block_rows;

  // An array for each of the layout's arguments: key words, key texts, then a flag and a value for each accumulator.
  // Each may be read for a cache line past its end. A key's text is read only if its word is a hash.
  const void* const* arrays;
  std::size_t rows;
  // 0 for the rows to leave out, and else 1.
  const u8* alive;
  // Where each row stands in the input. Without them, the rows count up from the first position.
  const u64* positions = nullptr;
  u64 first_position = 0;

  template <class T>
  const T* array(std::size_t argument) const {
    return static_cast<const T*>(arrays[argument]);
  }
  u64 position(std::size_t row) const { return positions != nullptr ? positions[row] : first_position + row; }
};

// A flag of 1 for each row of a block.
const u8* all_alive();

// The groups of some of the input. They are plain data, so they can come from a device or from another process, and any
// two merge. The bytes have `text_padding` after them, and so do entries that are tabulated.
struct PartialGroups {
  std::span<const u64> entries;
  const u8* bytes;
};

}  // namespace graphynx
