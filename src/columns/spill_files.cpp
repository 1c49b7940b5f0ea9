#include "columns/spill_files.hpp"

#include <cstring>

#include "base/errors.hpp"
#include "columns/vector_access.hpp"
#include "columns/vector_builder.hpp"

// A fragment starts with a word for each column: where in the fragment it starts, plus 1 if it has nulls. A column is
// its flags if it has nulls, its offsets if it is text, and its data. Every array starts on a word, so vectors can
// point into the bytes that are read back.
namespace graphynx {
namespace {

std::size_t in_words(std::size_t bytes) { return round_up(bytes, sizeof(u64)); }

char* put_array(char* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  std::memset(to + bytes, 0, in_words(bytes) - bytes);
  return to + in_words(bytes);
}

char* put_rows(char* to, const Vector& from, std::size_t first, std::size_t rows) {
  if (from.valid != nullptr) to = put_array(to, from.valid + first, rows);
  if (!from.dtype.is_variable()) return put_array(to, from.data + first * from.row_bytes(), rows * from.row_bytes());
  u64* const offsets = reinterpret_cast<u64*>(to);
  with_offsets(from, [&](const auto* given) {
    for (std::size_t row = 0; row <= rows; ++row) offsets[row] = given[first + row] - given[first];
  });
  return put_array(to + (rows + 1) * sizeof(u64), from.data + from.offset(first), offsets[rows]);
}

void read_exactly(const File& file, u64 offset, void* into, std::size_t bytes) {
  if (file.read_at(offset, {static_cast<char*>(into), bytes}) != bytes) throw IoError(file.name() + " was cut short");
}

char* put_fragment(char* start, const Chunk& from, std::size_t first, std::size_t rows) {
  char* end = start + from.columns.size() * sizeof(u64);
  for (u64* head = reinterpret_cast<u64*>(start); const Vector& column : from.columns) {
    *head++ = static_cast<u64>(end - start) + (column.valid != nullptr ? 1 : 0);
    end = put_rows(end, column, first, rows);
  }
  return end;
}

// Where the arrays of a column start in their fragment.
struct ColumnPlace {
  ColumnPlace(u64 head, const Vector& like, std::size_t rows)
      : has_nulls(head % 2 != 0),
        flags(head / 2 * 2),
        offsets(flags + (has_nulls ? in_words(rows) : 0)),
        data(offsets + (like.dtype.is_variable() ? (rows + 1) * sizeof(u64) : 0)) {}

  bool has_nulls;
  u64 flags;
  u64 offsets;
  u64 data;
};

}  // namespace

SpillFiles::Place SpillFiles::write(const Chunk& rows, std::span<const u32> starts) {
  Chunk flat = rows;
  for (Vector& column : flat.columns) column = column.codes != nullptr ? flat_copy(column) : std::move(column);
  const Buffer<char> bytes(size_in_bytes(flat) + starts.size() * flat.columns.size() * 4 * sizeof(u64) + 1);
  Place place{nullptr, {0}};
  char* end = bytes.data();
  for (std::size_t fragment = 0; fragment + 1 < starts.size(); ++fragment) {
    const std::size_t count = starts[fragment + 1] - starts[fragment];
    if (count != 0) end = put_fragment(end, flat, starts[fragment], count);
    place.offsets.push_back(end - bytes.data());
  }

  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(&files_.emplace_back(File::temporary()));
  Open& open = *idle_.back();
  idle_.pop_back();
  lock.unlock();
  open.file.write({bytes.data(), end});
  place.file = &open.file;
  for (u64& offset : place.offsets) offset += open.size;
  open.size = place.offsets.back();
  lock.lock();
  idle_.push_back(&open);
  return place;
}

Chunk SpillFiles::read(const Place& place, std::size_t fragment, const Chunk& shape, std::size_t rows) {
  Chunk chunk{shape.columns, rows};
  const std::size_t size = place.offsets[fragment + 1] - place.offsets[fragment];
  if (size == 0) return chunk;
  const auto bytes = std::make_shared<Buffer<char>>(size + text_padding);
  read_exactly(*place.file, place.offsets[fragment], bytes->data(), size);
  const char* const start = bytes->data();
  for (const u64* head = reinterpret_cast<const u64*>(start); Vector& column : chunk.columns) {
    const ColumnPlace at(*head++, column, rows);
    column.rows = rows;
    column.owner = bytes;
    if (at.has_nulls) column.valid = reinterpret_cast<const u8*>(start + at.flags);
    if (column.dtype.is_variable()) column.offsets = start + at.offsets;
    column.data = start + at.data;
  }
  return chunk;
}

Vector SpillFiles::read(const Place& place, std::size_t fragment, const Chunk& shape, std::size_t rows,
                        std::size_t column, std::size_t first, std::size_t count) {
  Vector vector = shape.columns[column];
  u64 head = 0;
  read_exactly(*place.file, place.offsets[fragment] + column * sizeof head, &head, sizeof head);
  const ColumnPlace at(head, vector, rows);
  const auto arrays = std::make_shared<std::vector<Buffer<char>>>();
  const auto read_array = [&](u64 offset, std::size_t bytes) {
    char* const array = arrays->emplace_back(bytes + text_padding).data();
    read_exactly(*place.file, place.offsets[fragment] + offset, array, bytes);
    return array;
  };
  vector.rows = count;
  vector.owner = arrays;
  if (at.has_nulls) vector.valid = reinterpret_cast<const u8*>(read_array(at.flags + first, count));
  if (!vector.dtype.is_variable()) {
    vector.data = read_array(at.data + first * vector.row_bytes(), count * vector.row_bytes());
    return vector;
  }
  auto* const offsets = reinterpret_cast<u64*>(read_array(at.offsets + first * sizeof(u64), (count + 1) * sizeof(u64)));
  const u64 start = offsets[0];
  for (u64& offset : std::span(offsets, count + 1)) offset -= start;
  vector.offsets = offsets;
  vector.data = read_array(at.data + start, offsets[count]);
  return vector;
}

}  // namespace graphynx
