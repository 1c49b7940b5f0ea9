#include "columns/packing.hpp"

#include <cstring>
#include <graphynx/error.hpp>

namespace graphynx {

void Packer::table(const Table& rows) {
  number(rows.rows);
  number(rows.columns.size());
  for (const Column& column : rows.columns) {
    array(TensorType::column(column.dtype).spelling());
    number(column.width);
    array(column.valid);
    array(column.data);
    array(column.offsets);
  }
}

std::string_view Unpacker::take(u64 count, std::size_t size) {
  if (count > rest_.size() / size) throw IoError("what another process has sent is cut short");
  const std::string_view taken = rest_.substr(0, count * size);
  rest_.remove_prefix(taken.size());
  return taken;
}

u64 Unpacker::number() {
  u64 value = 0;
  std::memcpy(&value, take(1, sizeof value).data(), sizeof value);
  return value;
}

Table Unpacker::table() {
  Table rows{{}, number()};
  for (u64 left = number(); left != 0; --left) {
    const DType type = DType::parse(text());
    Column& column = rows.columns.emplace_back(type, number());
    array(column.valid);
    array(column.data);
    array(column.offsets);
  }
  return rows;
}

}  // namespace graphynx
