#include "core/tables.hpp"

#include <algorithm>
#include <cstring>

namespace graphynx {
namespace {

template <class T>
void append(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

template <class T>
void gather(Column& to, const Column& from, std::span<const u32> rows) {
  const std::span<T> out = to.values<T>();
  const std::span<const T> in = from.values<T>();
  for (std::size_t i = 0; i < rows.size(); ++i) out[i] = in[rows[i]];
}

}  // namespace

Column::Column(DType type, std::size_t elements_per_row) : dtype(std::move(type)), width(elements_per_row) {
  if (dtype.is_variable()) offsets.push_back(0);
}

void Column::resize(std::size_t rows) {
  valid.resize(rows, 1);
  if (dtype.is_variable()) offsets.resize(rows + 1, offsets.back());
  data.resize(dtype.is_variable() ? offsets.back() : rows * row_bytes(*this));
}

void Column::append_text(std::string_view text, bool is_valid) {
  valid.push_back(is_valid ? 1 : 0);
  data.insert(data.end(), text.begin(), text.end());
  offsets.push_back(data.size());
}

void append_rows(Table& to, const Table& from) {
  for (std::size_t i = 0; i < to.columns.size(); ++i) {
    Column& column = to.columns[i];
    const Column& more = from.columns[i];
    for (std::size_t row = 1; row < more.offsets.size(); ++row) {
      column.offsets.push_back(column.data.size() + more.offsets[row]);
    }
    append(column.valid, more.valid);
    append(column.data, more.data);
  }
  to.rows += from.rows;
}

Column slice_of(const Column& column, std::size_t first, std::size_t rows) {
  Column slice(column.dtype, column.width);
  slice.valid.assign(column.valid.data() + first, column.valid.data() + first + rows);
  const auto start_of = [&](std::size_t row) {
    return column.dtype.is_variable() ? column.offsets[row] : row * row_bytes(column);
  };
  slice.data.assign(column.data.data() + start_of(first), column.data.data() + start_of(first + rows));
  if (!column.dtype.is_variable()) return slice;
  slice.offsets.resize(rows + 1);
  for (std::size_t row = 0; row <= rows; ++row)
    slice.offsets[row] = column.offsets[first + row] - column.offsets[first];
  return slice;
}

Column numbered_from(u64 first, std::size_t rows) {
  Column numbers(DType::u64);
  numbers.resize(rows);
  for (u64& number : numbers.values<u64>()) number = first++;
  return numbers;
}

Column take_rows(const Column& from, std::span<const u32> rows) {
  Column to(from.dtype, from.width);
  to.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) to.valid[i] = from.valid[rows[i]];
  const std::size_t bytes = row_bytes(from);
  if (from.dtype.is_variable()) {
    for (std::size_t i = 0; i < rows.size(); ++i) to.offsets[i + 1] = to.offsets[i] + from.text(rows[i]).size();
    to.data.resize(to.offsets.back());
    for (std::size_t i = 0; i < rows.size(); ++i) from.text(rows[i]).copy(to.data.data() + to.offsets[i], -1UL);
  } else if (bytes == sizeof(u64)) {
    gather<u64>(to, from, rows);
  } else if (bytes == sizeof(u32)) {
    gather<u32>(to, from, rows);
  } else {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::memcpy(&to.data[i * bytes], &from.data[rows[i] * bytes], bytes);
    }
  }
  return to;
}

Table take_rows(const Table& table, std::span<const u32> rows) {
  Table taken{.columns = {}, .rows = rows.size()};
  for (const Column& column : table.columns) taken.columns.push_back(take_rows(column, rows));
  return taken;
}

Table with_room_like(const Table& table) {
  Table empty;
  empty.columns.reserve(table.columns.size());
  for (const Column& full : table.columns) {
    Column& column = empty.columns.emplace_back(full.dtype, full.width);
    column.valid.reserve(full.valid.size() * 5 / 4);
    column.data.reserve(full.data.size() * 5 / 4);
    column.offsets.reserve(full.offsets.size() * 5 / 4);
  }
  return empty;
}

std::size_t size_in_bytes(const Table& table) {
  std::size_t bytes = 0;
  for (const Column& column : table.columns) {
    bytes += column.valid.size() + column.data.size() + column.offsets.size() * sizeof(u64);
  }
  return bytes;
}

void TableParts::add(Table part) {
  ends_.push_back(rows() + part.rows);
  parts_.push_back(std::move(part));
}

std::pair<const Table&, std::size_t> TableParts::find(std::size_t row) const {
  const auto index = static_cast<std::size_t>(std::ranges::upper_bound(ends_, row) - ends_.begin());
  return {parts_.at(index), row + parts_.at(index).rows - ends_[index]};
}

}  // namespace graphynx
