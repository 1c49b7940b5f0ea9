#include "columns/vector.hpp"

#include <cstring>
#include <numeric>

#include "columns/vector_builder.hpp"

namespace graphynx {

Vector unpadded_view(const Column& column, std::size_t first, std::size_t count) {
  Vector vector(column.dtype, column.width);
  if (count == 0) return vector;
  vector.rows = count;
  if (std::memchr(&column.valid[first], 0, count) != nullptr) vector.valid = &column.valid[first];
  if (column.dtype.is_variable()) vector.offsets = &column.offsets[first];
  if (!column.data.empty()) vector.data = column.data.data() + first * vector.row_bytes();
  return vector;
}

Vector::Vector(DType type, std::size_t elements_per_row) : dtype(std::move(type)), width(elements_per_row) {
  alignas(64) static constexpr char zeros[text_padding]{};
  data = zeros;
  if (dtype.is_variable()) offsets = zeros;
}

Vector Vector::slice(std::size_t first, std::size_t count) const {
  Vector part = *this;
  if (count == rows) return part;
  part.rows = count;
  part.column = nullptr;
  if (valid != nullptr) part.valid += first;
  if (codes != nullptr) {
    part.codes += first;
  } else if (dtype.is_variable()) {
    part.offsets = static_cast<const char*>(offsets) + first * (has_narrow_offsets ? sizeof(u32) : sizeof(u64));
  } else {
    part.data += first * row_bytes();
  }
  return part;
}

Chunk Chunk::slice(std::size_t first, std::size_t count) const {
  Chunk part{{}, count};
  part.columns.reserve(columns.size());
  for (const Vector& column : columns) part.columns.push_back(column.slice(first, count));
  return part;
}

Chunk Chunk::pick(std::span<const std::size_t> places) const {
  Chunk picked{{}, rows};
  picked.columns.reserve(places.size());
  for (const std::size_t place : places) picked.columns.push_back(columns.at(place));
  return picked;
}

Chunk Chunk::pick(std::size_t first, std::size_t count) const {
  const std::span<const Vector> picked = std::span(columns).subspan(first, count);
  return {{picked.begin(), picked.end()}, rows};
}

Vector to_vector(Column column) {
  const auto owner = std::make_shared<Column>(std::move(column));
  std::vector<char>& bytes = owner->data;
  if (owner->dtype.is_variable() && !bytes.empty() &&
      !has_padding(bytes.data() + bytes.size(), bytes.data() + bytes.capacity()))
    bytes.reserve(bytes.size() + text_padding);
  Vector vector = unpadded_view(*owner, 0, owner->size());
  vector.column = owner.get();
  vector.owner = owner;
  return vector;
}

Chunk to_chunk(Table table) {
  Chunk chunk{{}, table.rows};
  chunk.columns.reserve(table.columns.size());
  for (Column& column : table.columns) chunk.columns.push_back(to_vector(std::move(column)));
  return chunk;
}

Vector view_of(const Column& column, std::size_t first, std::size_t count) {
  Vector vector = unpadded_view(column, first, count);
  vector.keeper = Keeper::lender;
  if (!column.dtype.is_variable() || column.data.empty() || count == 0) return vector;
  return with_padding(std::move(vector), column.data.data() + column.data.capacity());
}

Vector with_padding(Vector texts, const char* end) {
  return has_padding(texts.data + texts.offset(texts.rows), end) ? std::move(texts) : flat_copy(texts);
}

Column to_column(Vector vector) {
  if (vector.column != nullptr)
    return vector.owner.use_count() == 1 ? std::move(*vector.column) : Column(*vector.column);
  if (vector.codes != nullptr) vector = flat_copy(vector);
  Column column(vector.dtype, vector.width);
  vector.valid != nullptr ? column.valid.assign(vector.valid, vector.valid + vector.rows)
                          : column.valid.assign(vector.rows, 1);
  if (!vector.dtype.is_variable()) {
    column.data.assign(vector.data, vector.data + vector.rows * vector.row_bytes());
    return column;
  }
  const u64 start = vector.offset(0);
  column.data.assign(vector.data + start, vector.data + vector.offset(vector.rows));
  column.offsets.resize(vector.rows + 1);
  for (std::size_t row = 0; row <= vector.rows; ++row) column.offsets[row] = vector.offset(row) - start;
  return column;
}

Table to_table(Chunk chunk) {
  Table table{{}, chunk.rows};
  table.columns.reserve(chunk.columns.size());
  for (Vector& column : chunk.columns) table.columns.push_back(to_column(std::move(column)));
  return table;
}

std::size_t size_in_bytes(const Vector& vector) {
  const std::size_t flags = vector.valid != nullptr ? vector.rows : 0;
  if (!vector.dtype.is_variable()) return flags + vector.rows * vector.row_bytes();
  if (vector.codes != nullptr)
    return flags +
           vector.rows * (size_in_bytes(*vector.dictionary) / std::max<std::size_t>(vector.dictionary->rows, 1));
  return flags + vector.rows * sizeof(u64) + vector.offset(vector.rows) - vector.offset(0);
}

std::size_t size_in_bytes(const Chunk& chunk) {
  std::size_t bytes = 0;
  for (const Vector& column : chunk.columns) bytes += size_in_bytes(column);
  return bytes;
}

Vector row_numbers(u64 first, std::size_t rows) {
  VectorBuilder numbers(DType::u64, 1, rows);
  u64* const values = numbers.extend<u64>(rows);
  std::iota(values, values + rows, first);
  return numbers.finish();
}

}  // namespace graphynx
