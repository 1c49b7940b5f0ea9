#pragma once

#include "expr/primitives.hpp"
#include "operators/key_index.hpp"

// The CPU runs each instruction over a block of rows that stays in cache. A value is an array with an element for each
// row, and a vector is one such array after another.
namespace graphynx::cpu {

inline constexpr std::size_t block_rows = KeyIndex::block_rows;
// Kernels work in whole strips, and so may compute on a few stale rows past the end.
inline constexpr std::size_t strip_rows = 32;
// Elements from one array to the next. It is no power of two, so the arrays do not share cache sets.
inline constexpr std::size_t array_rows = block_rows + 16;

constexpr std::size_t element_size(Kind kind) {
  constexpr std::size_t sizes[] = {0, sizeof(u8), sizeof(i64), sizeof(f32), sizeof(f64), sizeof(GxText)};
  return sizes[static_cast<int>(kind)];
}

// Calls `visit` with a null pointer to the element type of a kind.
template <class Visit>
void with_element(Kind kind, const Visit& visit) {
  if (kind == Kind::flag) return visit(static_cast<u8*>(nullptr));
  if (kind == Kind::f32) return visit(static_cast<u32*>(nullptr));
  if (kind == Kind::text) return visit(static_cast<GxText*>(nullptr));
  return visit(static_cast<u64*>(nullptr));
}

// Like all text in a block, it has `text_padding` after it.
inline GxText empty_text() {
  static constexpr u8 padding[text_padding]{};
  return {padding, 0};
}

// Sets one element of an array from a word or a text.
inline void set_element(Kind kind, void* array, std::size_t row, u64 word, GxText text) {
  with_element(kind, [&]<class T>(T*) {
    if constexpr (std::is_same_v<T, GxText>) {
      static_cast<T*>(array)[row] = text;
    } else {
      static_cast<T*>(array)[row] = static_cast<T>(word);
    }
  });
}

// Where the values of one input column go.
struct InputArrays {
  u8* valid;
  void* values;
};

}  // namespace graphynx::cpu
