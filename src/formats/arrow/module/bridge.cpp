#include "formats/arrow/module/bridge.hpp"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/util/key_value_metadata.h>

#include <stdexcept>

namespace graphynx::arrow {
namespace {

using ::arrow::Result;
using ::arrow::Status;

class Input final : public ::arrow::io::RandomAccessFile {
 public:
  explicit Input(Bytes bytes) : bytes_(std::move(bytes)) {}

  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }
  Result<i64> Tell() const override { return position_; }
  Result<i64> GetSize() override { return static_cast<i64>(bytes_.size); }
  Status Seek(i64 position) override {
    position_ = position;
    return Status::OK();
  }

  using RandomAccessFile::ReadAt;
  Result<i64> ReadAt(i64 position, i64 size, bool may_be_short, void* into) override {
    if (position < 0 || size < 0) return Status::Invalid("it points outside itself");
    const auto got =
        static_cast<i64>(bytes_.read_at(position, {static_cast<char*>(into), static_cast<std::size_t>(size)}));
    if (got < size && !may_be_short) return Status::Invalid("it ends too soon");
    return got;
  }
  Result<std::shared_ptr<::arrow::Buffer>> ReadAt(i64 position, i64 size, bool may_be_short) override {
    // One byte too many still shows that the file is too short.
    ARROW_ASSIGN_OR_RAISE(auto buffer,
                          ::arrow::AllocateResizableBuffer(std::min(size, static_cast<i64>(bytes_.size) + 1),
                                                           ::arrow::system_memory_pool()));
    ARROW_ASSIGN_OR_RAISE(const i64 got, ReadAt(position, buffer->size(), may_be_short, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(got, false));
    return std::shared_ptr<::arrow::Buffer>(std::move(buffer));
  }
  Result<i64> Read(i64 size, void* into) override {
    ARROW_ASSIGN_OR_RAISE(const i64 got, ReadAt(position_, size, true, into));
    position_ += got;
    return got;
  }
  Result<std::shared_ptr<::arrow::Buffer>> Read(i64 size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, size, true));
    position_ += buffer->size();
    return buffer;
  }

 private:
  Bytes bytes_;
  i64 position_ = 0;
};

class Output final : public ::arrow::io::OutputStream {
 public:
  explicit Output(Sink sink) : sink_(std::move(sink)) {}

  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }
  Result<i64> Tell() const override { return position_; }
  using OutputStream::Write;
  Status Write(const void* bytes, i64 size) override {
    sink_({static_cast<const char*>(bytes), static_cast<std::size_t>(size)});
    position_ += size;
    return Status::OK();
  }

 private:
  Sink sink_;
  i64 position_ = 0;
};

bool is_extension(const ::arrow::Field& field) {
  return field.HasMetadata() && field.metadata()->Contains("ARROW:extension:name");
}

void add_flat(const ::arrow::FieldVector& fields, const std::string& prefix, std::vector<int>& path,
              std::vector<FlatField>& flat) {
  for (path.push_back(0); const auto& field : fields) {
    if (field->type()->id() == ::arrow::Type::STRUCT && !is_extension(*field)) {
      add_flat(field->type()->fields(), prefix + field->name() + ".", path, flat);
    } else {
      flat.push_back({field->WithName(prefix + field->name()), path});
    }
    ++path.back();
  }
  path.pop_back();
}

// Text that is not UTF-8 is a bad row and not a damaged file, so it is checked as bytes.
std::shared_ptr<::arrow::DataType> as_bytes(const std::shared_ptr<::arrow::DataType>& type) {
  switch (type->id()) {
    case ::arrow::Type::STRING: return ::arrow::binary();
    case ::arrow::Type::LARGE_STRING: return ::arrow::large_binary();
    case ::arrow::Type::STRING_VIEW: return ::arrow::binary_view();
    case ::arrow::Type::LIST: return ::arrow::list(as_bytes(type->field(0)->type()));
    case ::arrow::Type::LARGE_LIST: return ::arrow::large_list(as_bytes(type->field(0)->type()));
    case ::arrow::Type::DICTIONARY: {
      const auto& coded = static_cast<const ::arrow::DictionaryType&>(*type);
      return ::arrow::dictionary(coded.index_type(), as_bytes(coded.value_type()));
    }
    default: return type;
  }
}

std::shared_ptr<::arrow::ArrayData> as_bytes(const ::arrow::ArrayData& given) {
  std::shared_ptr<::arrow::ArrayData> data = given.Copy();
  data->type = as_bytes(given.type);
  if (data->type == given.type) return data;
  for (std::shared_ptr<::arrow::ArrayData>& child : data->child_data) child = as_bytes(*child);
  if (data->dictionary) data->dictionary = as_bytes(*data->dictionary);
  return data;
}

}  // namespace

void check(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

std::shared_ptr<::arrow::io::RandomAccessFile> make_input(Bytes bytes) {
  return std::make_shared<Input>(std::move(bytes));
}
std::shared_ptr<::arrow::io::OutputStream> make_output(Sink sink) { return std::make_shared<Output>(std::move(sink)); }

std::vector<FlatField> flatten(const ::arrow::Schema& schema) {
  std::vector<FlatField> flat;
  std::vector<int> path;
  add_flat(schema.fields(), "", path, flat);
  return flat;
}

void export_flat_schema(const std::vector<FlatField>& fields, ArrowSchema& schema) {
  ::arrow::FieldVector all;
  for (const FlatField& each : fields) all.push_back(each.field);
  check(::arrow::ExportSchema(::arrow::Schema(all), &schema));
}

std::shared_ptr<::arrow::Array> descend(std::shared_ptr<::arrow::Array> array, std::span<const int> path) {
  for (const int child : path)
    array = checked(dynamic_cast<const ::arrow::StructArray&>(*array).GetFlattenedField(child));
  return array;
}

void validate(const ::arrow::Array& array) { check(::arrow::MakeArray(as_bytes(*array.data()))->ValidateFull()); }

void show(const ::arrow::Array& array, const ArrayVisitor& visit) {
  Owned<ArrowSchema> schema;
  Owned<ArrowArray> values;
  check(::arrow::ExportArray(array, &values, &schema));
  visit(schema, values);
}

}  // namespace graphynx::arrow

extern "C" [[gnu::visibility("default")]] const graphynx::arrow::Module* graphynx_arrow_module() {
  using namespace graphynx::arrow;
  static constexpr Module module{{open_ipc, create_ipc}, {open_parquet, create_parquet}};
  return &module;
}
