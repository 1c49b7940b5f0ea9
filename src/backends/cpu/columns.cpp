#include "backends/cpu/columns.hpp"

#include <algorithm>

namespace graphynx::cpu {
namespace {

void append_texts(Column& column, const u8* valid, const GxText* texts, std::span<const u16> rows) {
  const std::size_t first = column.offsets.size() - 1;
  column.offsets.resize(first + 1 + rows.size());
  u64* offsets = &column.offsets[first];
  for (std::size_t i = 0; i < rows.size(); ++i)
    offsets[i + 1] = offsets[i] + (valid[rows[i]] != 0 ? texts[rows[i]].n : 0);
  column.data.resize(offsets[rows.size()]);
  char* data = column.data.data();
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::copy_n(texts[rows[i]].p, offsets[i + 1] - offsets[i], reinterpret_cast<u8*>(data + offsets[i]));
}

}  // namespace

void load_array(const Column& column, std::size_t element, std::size_t first_row, std::size_t rows, void* array,
                Arena& arena) {
  with_element(kind_of(column.dtype), [&]<class T>(T*) {
    T* values = static_cast<T*>(array);
    if constexpr (std::is_same_v<T, GxText>) {
      for (std::size_t row = 0; row < rows; ++row) {
        const std::string_view text = column.text(first_row + row);
        const bool is_padded = column.offsets[first_row + row + 1] + text_padding <= column.data.size();
        values[row] = as_text(is_padded ? text : arena.copy(text));
      }
    } else {
      u64 words[block_rows];
      load_words(column, first_row * column.width + element, column.width, rows, words);
      for (std::size_t row = 0; row < rows; ++row) values[row] = static_cast<T>(words[row]);
    }
  });
}

void append_selected(Column& column, std::span<const void* const> arrays, std::span<const u16> rows) {
  const auto* valid = static_cast<const u8*>(arrays[0]);
  const std::size_t first = column.size();
  with_element(kind_of(column.dtype), [&]<class T>(T*) {
    if constexpr (std::is_same_v<T, GxText>) {
      column.valid.resize(first + rows.size());
      append_texts(column, valid, static_cast<const T*>(arrays[1]), rows);
    } else {
      column.resize(first + rows.size());
      for (std::size_t element = 0; element < column.width; ++element) {
        const auto* values = static_cast<const T*>(arrays[1 + element]);
        u64 words[block_rows];
        for (std::size_t i = 0; i < rows.size(); ++i) words[i] = values[rows[i]];
        store_words(column, first * column.width + element, column.width, rows.size(), words);
      }
    }
  });
  gather(Kind::flag, &column.valid[first], valid, rows);
}

void gather(Kind kind, void* to, const void* from, std::span<const u16> rows) {
  with_element(kind, [&]<class T>(T*) {
    for (std::size_t i = 0; i < rows.size(); ++i) static_cast<T*>(to)[i] = static_cast<const T*>(from)[rows[i]];
  });
}

Scalar scalar_at(Kind kind, const void* array, std::size_t row) {
  Scalar scalar;
  with_element(kind, [&]<class T>(T*) {
    if constexpr (std::is_same_v<T, GxText>) {
      scalar.text = as_view(static_cast<const T*>(array)[row]);
    } else {
      scalar.word = static_cast<const T*>(array)[row];
    }
  });
  return scalar;
}

}  // namespace graphynx::cpu
