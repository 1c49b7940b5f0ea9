#include <algorithm>
#include <deque>
#include <graphynx/arrow.hpp>
#include <graphynx/error.hpp>
#include <unordered_map>

#include "columns/lists.hpp"
#include "columns/words.hpp"
#include "formats/arrow/c_data.hpp"
#include "formats/arrow/formats.hpp"

namespace graphynx {
namespace {

using arrow::Owned;

// What a struct points to.
template <class Struct>
struct Holder {
  std::deque<Owned<Struct>> children;
  std::vector<Struct*> pointers;
  std::string format;
  std::string name;
  std::string metadata;
  std::shared_ptr<const Column> column;
  // What is not as Arrow has it.
  std::vector<char> data;
  std::vector<u64> offsets;
  std::vector<u8> validity;
  std::vector<const void*> buffers;
  Owned<Struct> dictionary;

  Struct& add_child() { return *pointers.emplace_back(&children.emplace_back()); }

  static void give(std::unique_ptr<Holder> holder, Struct& to) {
    to.n_children = std::ssize(holder->pointers);
    to.children = holder->pointers.data();
    if (holder->dictionary.release != nullptr) to.dictionary = &holder->dictionary;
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
  if (!holder->metadata.empty()) schema.metadata = holder->metadata.data();
  schema.flags = ARROW_FLAG_NULLABLE;
  Holder<ArrowSchema>::give(std::move(holder), schema);
}

// As Polars lists them. A file with no rows has no dictionary to show them.
std::string categories_as_metadata(const DType& type) {
  std::string listed;
  for (const std::string& category : type.categories()) listed += std::to_string(category.size()) + ";" + category;
  std::string metadata;
  const auto add_number = [&](std::size_t number) {
    const auto word = static_cast<i32>(number);
    metadata.append(reinterpret_cast<const char*>(&word), sizeof word);
  };
  add_number(1);
  for (const std::string_view text : {arrow::categories_key, std::string_view(listed)}) {
    add_number(text.size());
    metadata += text;
  }
  return metadata;
}

void describe_field(std::string name, const DType& type, std::size_t width, ArrowSchema& schema) {
  auto holder = std::make_unique<Holder<ArrowSchema>>();
  if (type.is_enum()) {
    describe_field("", DType::text, 1, holder->dictionary);
    holder->metadata = categories_as_metadata(type);
    give_schema(std::move(holder), "i", std::move(name), schema);
    schema.flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    return;
  }
  const bool is_list = type == DType::list;
  if (is_list || width != 1) describe_field("item", is_list ? type.element() : type, 1, holder->add_child());
  give_schema(std::move(holder), is_list ? "+L" : (width != 1 ? "+w:" + std::to_string(width) : arrow::format_of(type)),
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
std::vector<char> widened(const Column& column, const Widen& widen) {
  const std::size_t count = column.size() * column.width;
  std::vector<char> data(count * sizeof(Wide));
  for (std::size_t at = 0; at < count; ++at) reinterpret_cast<Wide*>(data.data())[at] = widen(load_word(column, at));
  return data;
}

// Some readers refuse a null pointer, even to no bytes.
const void* elements_of(Holder<ArrowArray>& holder) {
  alignas(64) static constexpr char nothing[64]{};
  const Column& column = *holder.column;
  if (column.dtype == DType::boolean) holder.data = packed_bits(column.data);
  if (column.dtype == DType::decimal)
    holder.data = widened<i128>(column, [](u64 word) { return static_cast<i64>(word); });
  if (column.dtype == DType::bf16) holder.data = widened<u32>(column, [](u64 word) { return static_cast<u32>(word); });
  if (column.data.empty()) return nothing;
  return holder.data.empty() ? column.data.data() : holder.data.data();
}

void give_array(std::unique_ptr<Holder<ArrowArray>> holder, std::size_t rows, i64 nulls, ArrowArray& array) {
  array = {};
  array.length = static_cast<i64>(rows);
  array.null_count = nulls;
  array.n_buffers = std::ssize(holder->buffers);
  array.buffers = holder->buffers.data();
  Holder<ArrowArray>::give(std::move(holder), array);
}

// Plain text that has met an enum may have values that the enum lacks. They follow its categories.
void encode_categories(const Column& column, Holder<ArrowArray>& holder) {
  const auto dictionary = std::make_shared<Column>(DType::text);
  for (const std::string& category : column.dtype.categories()) dictionary->append_text(category);
  std::unordered_map<std::string_view, std::size_t> others;
  holder.data.resize((column.size() + 1) * sizeof(i32));
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.valid[row] == 0) continue;
    std::optional<std::size_t> rank = column.dtype.rank_of(column.text(row));
    if (!rank) rank = others.try_emplace(column.text(row), dictionary->size()).first->second;
    if (rank == dictionary->size()) dictionary->append_text(column.text(row));
    reinterpret_cast<i32*>(holder.data.data())[row] = static_cast<i32>(*rank);
  }
  holder.buffers.push_back(holder.data.data());
  export_column(dictionary, holder.dictionary);
}

}  // namespace

void export_column(const std::shared_ptr<const Column>& column, ArrowArray& array) {
  if (column->resident) throw PipelineError("a column on a GPU cannot be given to Arrow", "copy it with `on_host`");
  auto holder = std::make_unique<Holder<ArrowArray>>();
  holder->column = column;
  const i64 nulls = std::ranges::count(column->valid, 0);
  if (nulls != 0) holder->validity = packed_bits(column->valid);
  holder->buffers = {holder->validity.data()};

  if (column->width != 1) {
    auto elements = std::make_unique<Holder<ArrowArray>>();
    elements->column = column;
    elements->buffers = {nullptr, elements_of(*elements)};
    give_array(std::move(elements), column->size() * column->width, 0, holder->add_child());
  } else if (column->dtype == DType::list) {
    const auto elements = std::make_shared<Column>(column->dtype.element());
    holder->offsets = {0};
    for (std::size_t row = 0; row < column->size(); ++row) {
      if (column->valid[row] != 0) unpack_list(column->text(row), *elements);
      holder->offsets.push_back(elements->size());
    }
    holder->buffers.push_back(holder->offsets.data());
    export_column(elements, holder->add_child());
  } else if (column->dtype.is_enum()) {
    encode_categories(*column, *holder);
  } else {
    if (column->dtype == DType::text) holder->buffers.push_back(column->offsets.data());
    holder->buffers.push_back(elements_of(*holder));
  }
  give_array(std::move(holder), column->size(), nulls, array);
}

void export_field(const Field& field, ArrowSchema& schema) {
  describe_field(field.name, field.type.dtype, field.type.row_width(), schema);
}

void export_schema(const Schema& fields, ArrowSchema& schema) {
  auto holder = std::make_unique<Holder<ArrowSchema>>();
  for (const Field& field : fields) export_field(field, holder->add_child());
  give_schema(std::move(holder), "+s", "", schema);
}

void export_table(const std::shared_ptr<const Table>& table, ArrowArray& array) {
  auto holder = std::make_unique<Holder<ArrowArray>>();
  holder->buffers = {nullptr};
  for (const Column& column : table->columns) export_column({table, &column}, holder->add_child());
  give_array(std::move(holder), table->rows, 0, array);
}

}  // namespace graphynx
