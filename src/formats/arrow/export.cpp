#include "formats/arrow/export.hpp"

#include <algorithm>
#include <deque>

#include "core/lists.hpp"
#include "core/words.hpp"
#include "formats/arrow/formats.hpp"

namespace graphynx::arrow {
namespace {

// What a struct points to.
template <class Struct>
struct Holder {
  std::deque<Owned<Struct>> children;
  std::vector<Struct*> pointers;
  std::string format;
  std::string name;
  Column column{DType::u8};
  std::vector<u8> validity;
  std::vector<const void*> buffers;

  Struct& add_child() { return *pointers.emplace_back(&children.emplace_back()); }

  static void give(std::unique_ptr<Holder> holder, Struct& to) {
    to.n_children = std::ssize(holder->pointers);
    to.children = holder->pointers.data();
    to.private_data = holder.release();
    to.release = [](Struct* done) {
      const std::unique_ptr<Holder> owner(static_cast<Holder*>(done->private_data));
      done->release = nullptr;
    };
  }
};

void give_schema(std::unique_ptr<Holder<ArrowSchema>> holder, std::string format, std::string name,
                 ArrowSchema& schema) {
  holder->format = std::move(format);
  holder->name = std::move(name);
  schema = {};
  schema.format = holder->format.c_str();
  schema.name = holder->name.c_str();
  schema.flags = ARROW_FLAG_NULLABLE;
  Holder<ArrowSchema>::give(std::move(holder), schema);
}

void export_field(std::string name, const DType& type, std::size_t width, ArrowSchema& schema) {
  auto holder = std::make_unique<Holder<ArrowSchema>>();
  const bool is_list = type == DType::list;
  if (is_list || width != 1) export_field("item", is_list ? type.element() : type, 1, holder->add_child());
  give_schema(std::move(holder), is_list ? "+L" : (width != 1 ? "+w:" + std::to_string(width) : format_of(type)),
              std::move(name), schema);
}

template <class Byte>
std::vector<Byte> packed_bits(const std::vector<Byte>& flags) {
  std::vector<Byte> bits(flags.size() / 8 + 1);
  for (std::size_t at = 0; at < flags.size(); ++at)
    bits[at / 8] = static_cast<Byte>(bits[at / 8] | flags[at] << at % 8);
  return bits;
}

template <class Wide, class Widen>
void widen(Column& column, const Widen& widened) {
  std::vector<char> data(column.size() * sizeof(Wide));
  for (std::size_t row = 0; row < column.size(); ++row)
    reinterpret_cast<Wide*>(data.data())[row] = widened(load_word(column, row));
  column.data = std::move(data);
}

void give_array(std::unique_ptr<Holder<ArrowArray>> holder, std::size_t rows, i64 nulls, ArrowArray& array) {
  array = {};
  array.length = static_cast<i64>(rows);
  array.null_count = nulls;
  array.n_buffers = std::ssize(holder->buffers);
  array.buffers = holder->buffers.data();
  Holder<ArrowArray>::give(std::move(holder), array);
}

void export_column(Column given, ArrowArray& array) {
  auto holder = std::make_unique<Holder<ArrowArray>>();
  Column& column = holder->column = std::move(given);
  const i64 nulls = std::ranges::count(column.valid, 0);
  if (nulls != 0) holder->validity = packed_bits(column.valid);
  holder->buffers = {holder->validity.data()};

  if (column.width != 1) {
    Column elements(column.dtype);
    elements.valid.assign(column.size() * column.width, 1);
    elements.data = std::move(column.data);
    export_column(std::move(elements), holder->add_child());
  } else if (column.dtype == DType::list) {
    Column elements(column.dtype.element());
    std::vector<u64> offsets{0};
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (column.valid[row] != 0) unpack_list(column.text(row), elements);
      offsets.push_back(elements.size());
    }
    holder->buffers.push_back((column.offsets = std::move(offsets)).data());
    export_column(std::move(elements), holder->add_child());
  } else {
    if (column.dtype == DType::text) holder->buffers.push_back(column.offsets.data());
    if (column.dtype == DType::boolean) column.data = packed_bits(column.data);
    if (column.dtype == DType::decimal) widen<i128>(column, [](u64 word) { return static_cast<i64>(word); });
    if (column.dtype == DType::bf16) widen<u32>(column, [](u64 word) { return static_cast<u32>(word); });
    holder->buffers.push_back(column.data.data());
  }
  const std::size_t rows = column.size();
  give_array(std::move(holder), rows, nulls, array);
}

}  // namespace

void export_schema(const Schema& fields, ArrowSchema& schema) {
  auto holder = std::make_unique<Holder<ArrowSchema>>();
  for (const Field& field : fields)
    export_field(field.name, field.type.dtype, field.type.row_width(), holder->add_child());
  give_schema(std::move(holder), "+s", "", schema);
}

void export_table(Table table, ArrowArray& array) {
  auto holder = std::make_unique<Holder<ArrowArray>>();
  holder->buffers = {nullptr};
  for (Column& column : table.columns) export_column(std::move(column), holder->add_child());
  give_array(std::move(holder), table.rows, 0, array);
}

}  // namespace graphynx::arrow
