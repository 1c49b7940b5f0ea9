#include "operators/by_key/scatter.hpp"

#include <numeric>

#include "columns/vector_builder.hpp"

namespace graphynx {
namespace {

template <class T>
void scatter_elements(const void* from, std::span<const u32> places, void* to) {
  const T* __restrict const in = static_cast<const T*>(from);
  T* __restrict const out = static_cast<T*>(to);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < places.size(); ++i) out[in_register(places[i])] = in[i];
}

// Null for text, and for rows that are no single word.
auto scatter_function_for(const Vector& column) {
  const std::size_t bytes = column.row_bytes();
  if (bytes == sizeof(u64)) return scatter_elements<u64>;
  if (bytes == sizeof(u32)) return scatter_elements<u32>;
  if (bytes == sizeof(u16)) return scatter_elements<u16>;
  return bytes == sizeof(u8) ? scatter_elements<u8> : nullptr;
}

}  // namespace

Chunk scatter(const Chunk& rows, std::span<const u32> places) {
  Chunk moved{{}, rows.rows};
  moved.columns.reserve(rows.columns.size());
  std::optional<Vector> order;
  for (const Vector& column : rows.columns) {
    const auto move = scatter_function_for(column);
    if (move == nullptr) {
      if (!order) order = places_in(places);
      moved.columns.push_back(take(column, {order->values<u32>(), rows.rows}));
      continue;
    }
    VectorBuilder builder(column.dtype, column.width, rows.rows);
    move(column.data, places, builder.extend(rows.rows));
    if (column.valid != nullptr) {
      // Nulls are mostly few, and `validity` starts with none.
      u8* const valid = builder.validity();
      const std::string_view flags(reinterpret_cast<const char*>(column.valid), rows.rows);
      std::size_t row = flags.find('\0');
      for (std::size_t nulls = 0; row < rows.rows && nulls <= row / 32 + 16; ++nulls, row = flags.find('\0', row + 1))
        valid[places[row]] = 0;
      if (row < rows.rows) scatter_elements<u8>(column.valid + row, places.subspan(row), valid);
    }
    moved.columns.push_back(builder.finish());
  }
  return moved;
}

Vector places_in(std::span<const u32> order) {
  VectorBuilder builder(DType::u32, 1, order.size());
  u32* __restrict const places = builder.extend<u32>(order.size());
#pragma GCC unroll 4
  for (u32 place = 0; place < order.size(); ++place) places[in_register(order[place])] = place;
  return builder.finish();
}

template <class Number>
Vector group_places(std::span<const Number> numbers, std::span<u32> starts) {
  // One pass gives each row its place within its group, and leaves the sizes of the groups.
  VectorBuilder builder(DType::u32, 1, numbers.size());
  u32* __restrict const places = builder.extend<u32>(numbers.size());
  u32* __restrict const first = starts.data();
  std::ranges::fill(starts, 0);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < numbers.size(); ++row) places[row] = first[numbers[row]]++;
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < numbers.size(); ++row) places[row] += in_register(first[numbers[row]]);
  return builder.finish();
}

template Vector group_places(std::span<const u16>, std::span<u32>);
template Vector group_places(std::span<const u32>, std::span<u32>);

}  // namespace graphynx
