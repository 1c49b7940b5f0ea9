#include "backends/cpu/columns.hpp"

#include <algorithm>
#include <cstring>

#include "columns/vector_access.hpp"

namespace graphynx::cpu {
namespace {

// Whether a block holds the values just as a vector does.
template <class T>
bool is_stored_as(const DType& type, std::size_t width) {
  return width == 1 && type.size() == sizeof(T);
}

template <class T>
const T* selected(const void* array, const u16* selection, std::size_t count, T* scratch) {
  const T* const values = static_cast<const T*>(array);
  if (selection == nullptr) return values;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) scratch[i] = in_register(values[selection[i]]);
  return scratch;
}

void prefetch(const char* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(start + at, 0, 2);
}

// A block of one column is too short for the processor to see the pattern and run ahead.
void prefetch_block(const Vector& column, std::size_t first) {
  if (first + block_rows > column.rows || column.width != 1) return;
  if (column.codes != nullptr)
    return prefetch(reinterpret_cast<const char*>(column.codes + first), block_rows * sizeof(u32));
  if (!column.dtype.is_variable())
    return prefetch(column.data + first * column.row_bytes(), block_rows * column.row_bytes());
  with_offsets(column, [&](const auto* offsets) {
    prefetch(reinterpret_cast<const char*>(offsets + first), block_rows * sizeof *offsets);
    prefetch(column.data + offsets[first],
             std::min<u64>(offsets[first] - offsets[first - std::min(first, block_rows)], 8192));
  });
}

}  // namespace

void load_array(const Vector& column, std::size_t element, std::span<const u32> rows, bool is_stretch, void* array) {
  // Few rows touch few of a block's cache lines, and `load_words` fetches ahead by itself.
  const bool fetches =
      is_stretch && (column.dtype.size() == sizeof(u64) || column.dtype == DType::i32 || column.dtype == DType::date);
  if (!fetches && 8 * rows.size() >= std::max<std::size_t>(rows.back() - rows[0], block_rows))
    prefetch_block(column, rows.back() + 1);
  with_element(kind_of(column.dtype), [&]<class T>(T*) {
    T* const values = static_cast<T*>(array);
    if constexpr (std::is_same_v<T, GxText>) {
      is_stretch ? load_texts(column, rows[0], rows.size(), values) : gather_texts(column, rows, values);
    } else if (is_stretch && sizeof(T) < sizeof(u64) && is_stored_as<T>(column.dtype, column.width)) {
      std::memcpy(values, column.values<T>() + rows[0], rows.size() * sizeof(T));
    } else {
      u64 scratch[block_rows];
      u64* const words = std::is_same_v<T, u64> ? static_cast<u64*>(array) : scratch;
      is_stretch ? load_words(column, rows[0], rows.size(), words, element)
                 : gather_words(column, rows, words, element);
      if (words == scratch)
        std::transform(words, words + rows.size(), values, [](u64 word) { return static_cast<T>(word); });
    }
  });
}

void append_block(VectorBuilder& to, std::span<const void* const> arrays, const u16* selection, std::size_t count) {
  u8 flags[block_rows];
  const bool has_nulls = std::memchr(arrays[0], 0, selection != nullptr ? selection[count - 1] + 1 : count) != nullptr;
  const u8* const valid = has_nulls ? selected(arrays[0], selection, count, flags) : nullptr;
  const DType& type = to.dtype();
  with_element(kind_of(type), [&]<class T>(T*) {
    T scratch[block_rows];
    if constexpr (std::is_same_v<T, GxText>) {
      to.append_texts(selected(arrays[1], selection, count, scratch), count, valid);
    } else if (is_stored_as<T>(type, to.width())) {
      T* const values = to.extend<T>(count, valid);
      if (selected(arrays[1], selection, count, values) != values) std::memcpy(values, arrays[1], count * sizeof(T));
    } else {
      char* const elements = to.extend(count, valid);
      for (std::size_t element = 0; element < to.width(); ++element) {
        u64 words[block_rows];
        std::copy_n(selected(arrays[1 + element], selection, count, scratch), count, words);
        store_words(type, elements + element * type.size(), to.width(), count, words);
      }
    }
  });
}

void gather(Kind kind, void* to, const void* from, std::span<const u16> rows) {
  with_element(kind, [&]<class T>(T*) { selected(from, rows.data(), rows.size(), static_cast<T*>(to)); });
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
