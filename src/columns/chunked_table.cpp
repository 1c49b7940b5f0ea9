#include <graphynx/table.hpp>

#include "base/threads.hpp"
#include "columns/vector.hpp"

namespace graphynx {
namespace {

void append_chunk(Column& to, const Vector& from) {
  from.valid != nullptr ? to.valid.insert(to.valid.end(), from.valid, from.valid + from.rows)
                        : to.valid.insert(to.valid.end(), from.rows, 1);
  if (!from.dtype.is_variable())
    return void(to.data.insert(to.data.end(), from.data, from.data + from.rows * from.row_bytes()));
  const u64 shift = to.data.size() - from.offset(0);
  for (std::size_t row = 1; row <= from.rows; ++row) to.offsets.push_back(from.offset(row) + shift);
  to.data.insert(to.data.end(), from.data + from.offset(0), from.data + from.offset(from.rows));
}

// `take` gives the column's vector in a chunk.
template <class Take>
Column joined_column(const std::vector<Chunk>& chunks, std::size_t index, std::size_t rows, const Take& take) {
  if (chunks.size() == 1) return to_column(take(0));
  const Vector& like = chunks[0].columns.at(index);
  Column column(like.dtype, like.width);
  std::size_t bytes = rows * like.row_bytes();
  for (const Chunk& chunk : like.dtype.is_variable() ? std::span(chunks) : std::span<const Chunk>())
    bytes += chunk.columns[index].offset(chunk.rows) - chunk.columns[index].offset(0);
  column.valid.reserve(rows);
  column.data.reserve(bytes);
  column.offsets.reserve(like.dtype.is_variable() ? rows + 1 : 0);
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) append_chunk(column, take(chunk));
  return column;
}

}  // namespace

ChunkedTable::ChunkedTable(std::vector<Chunk> chunks, unsigned threads)
    : chunks_(std::make_shared<std::vector<Chunk>>(std::move(chunks))), threads_(threads) {
  for (const Chunk& chunk : *chunks_) rows_ += chunk.rows;
}

Column ChunkedTable::column(std::size_t index) const {
  return joined_column(*chunks_, index, rows_, [&](std::size_t chunk) { return (*chunks_)[chunk].columns.at(index); });
}

Table ChunkedTable::to_table() && {
  std::vector<Chunk> chunks = chunks_.use_count() == 1 ? std::move(*chunks_) : *chunks_;
  Table table{std::vector(chunks[0].columns.size(), Column(DType::u8)), rows_};
  for_each_index(table.columns.size(), chunks.size() == 1 ? 1 : threads_, [&](std::size_t index) {
    table.columns[index] =
        joined_column(chunks, index, rows_, [&](std::size_t chunk) { return std::move(chunks[chunk].columns[index]); });
  });
  return table;
}

}  // namespace graphynx
