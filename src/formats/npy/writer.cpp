#include "formats/npy/writer.hpp"

#include <algorithm>
#include <graphynx/error.hpp>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "columns/tables.hpp"
#include "columns/words.hpp"

namespace graphynx::npy {
namespace {

// In the type that the file has.
Column as_stored(const Column& column, const std::string& name) {
  const DType& type = column.dtype;
  const bool has_nulls = std::ranges::count(column.valid, 0) != 0;
  if (has_nulls && !type.is_float() && !type.is_temporal())
    throw DataError("the column " + quote(name) + " has a null, which NumPy's " + type.name() + " cannot hold",
                    "fill nulls with `coalesce`, or cast the column to f64, where they become NaN");
  if (!has_nulls && type != DType::date && type != DType::bf16) return column;
  std::vector<u64> words(column.size() * column.width);
  load_words(column, 0, 1, words.size(), words.data());
  const u64 null = type.is_float() ? word_of_float(type, gx_nan()) : GX_SIGN_BIT;
  for (std::size_t at = 0; at < words.size(); ++at) words[at] = column.valid[at / column.width] != 0 ? words[at] : null;
  Column stored(type.is_temporal() ? DType::i64 : (type == DType::bf16 ? DType::f32 : type), column.width);
  stored.resize(column.size());
  store_words(stored, 0, 1, words.size(), words.data());
  return stored;
}

}  // namespace

std::string encode_rows(const Schema& fields, const Table& table, std::span<const std::size_t> columns) {
  std::vector<Column> stored;
  std::size_t stride = 0;
  for (const std::size_t index : columns)
    stride += row_bytes(stored.emplace_back(as_stored(table.columns[index], fields[stored.size()].name)));
  std::string bytes(table.rows * stride, '\0');
  for (std::size_t offset = 0; const Column& column : stored) {
    const std::size_t size = row_bytes(column);
    for (std::size_t row = 0; row < table.rows; ++row)
      std::copy_n(&column.data[row * size], size, &bytes[row * stride + offset]);
    offset += size;
  }
  return bytes;
}

}  // namespace graphynx::npy
