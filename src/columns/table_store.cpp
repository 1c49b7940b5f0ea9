#include "columns/table_store.hpp"

#include <algorithm>
#include <graphynx/error.hpp>

#include "columns/tables.hpp"

namespace graphynx {
namespace {

// In the file, the sizes of a part's arrays come first, and then the arrays.
template <class AnyTable, class Visit>
void for_each_array(AnyTable& table, const Visit& visit) {
  for (auto& column : table.columns) {
    visit(column.valid);
    visit(column.data);
    visit(column.offsets);
  }
}

template <class T>
std::span<char> bytes_in(std::vector<T>& array) {
  return {reinterpret_cast<char*>(array.data()), array.size() * sizeof(T)};
}

}  // namespace

void TableStore::add(Table part) {
  const std::size_t bytes = size_in_bytes(part);
  const u64 end_row = rows() + part.rows;
  if (held_bytes_ + bytes <= budget_) {
    held_bytes_ += bytes;
    parts_.push_back({std::make_shared<Table>(std::move(part)), end_row, bytes});
    return;
  }
  if (!file_) {
    file_ = File::temporary();
    for (const Column& column : part.columns) shape_.columns.emplace_back(column.dtype, column.width);
  }
  std::vector<u64> sizes;
  for_each_array(part, [&](const auto& array) { sizes.push_back(array.size()); });
  std::string gathered(bytes_in(sizes).data(), bytes_in(sizes).size());
  gathered.reserve(gathered.size() + bytes);
  for_each_array(part, [&](auto& array) { gathered.append(bytes_in(array).data(), bytes_in(array).size()); });
  file_->write(gathered);
  parts_.push_back({nullptr, end_row, bytes, file_bytes_});
  file_bytes_ += gathered.size();
  if (spilled_ != nullptr) *spilled_ += gathered.size();
}

Table TableStore::load(std::size_t part) const {
  u64 offset = parts_[part].offset;
  const auto fill = [&](auto& array) {
    if (file_->read_at(offset, bytes_in(array)) != bytes_in(array).size())
      throw IoError(file_->name() + " was cut short");
    offset += bytes_in(array).size();
  };
  Table table{shape_.columns, rows_of(part)};
  std::vector<u64> sizes(3 * table.columns.size());
  fill(sizes);
  const u64* size = sizes.data();
  for_each_array(table, [&](auto& array) {
    array.resize(*size++);
    fill(array);
  });
  return table;
}

std::shared_ptr<const Table> TableStore::get(std::size_t part) const {
  return parts_[part].held ? parts_[part].held : std::make_shared<Table>(load(part));
}

Table TableStore::take(std::size_t part) { return parts_[part].held ? std::move(*parts_[part].held) : load(part); }

std::pair<std::shared_ptr<const Table>, std::size_t> TableStore::find(u64 row) const {
  const auto part =
      static_cast<std::size_t>(std::ranges::upper_bound(parts_, row, {}, &Part::end_row) - parts_.begin());
  return {get(part), row + rows_of(part) - parts_[part].end_row};
}

}  // namespace graphynx
