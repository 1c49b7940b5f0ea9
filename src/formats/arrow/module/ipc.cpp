#include <arrow/array.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "formats/arrow/module/bridge.hpp"

namespace graphynx::arrow {
namespace {

// The record batches of a file or of a stream, in order.
class Batches {
 public:
  Batches(const Bytes& bytes, std::vector<int> fields) : input_(make_input(bytes)), size_(bytes.size) {
    ::arrow::ipc::IpcReadOptions options = ::arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    options.memory_pool = ::arrow::system_memory_pool();
    options.included_fields = std::move(fields);
    options.ensure_alignment = ::arrow::ipc::Alignment::kDataTypeSpecificAlignment;
    std::string magic(6, '\0');
    bytes.read_at(0, magic);
    if (magic == "ARROW1") {
      file_ = checked(::arrow::ipc::RecordBatchFileReader::Open(input_, options));
    } else {
      stream_ = checked(::arrow::ipc::RecordBatchStreamReader::Open(input_, options));
    }
  }

  std::shared_ptr<::arrow::Schema> schema() const { return file_ ? file_->schema() : stream_->schema(); }

  std::shared_ptr<::arrow::RecordBatch> next() {
    if (!file_) {
      std::shared_ptr<::arrow::RecordBatch> batch = checked(stream_->Next());
      if (!batch && bytes_done() != size_) throw std::runtime_error("more follows the end of its stream");
      return batch;
    }
    return taken_ < file_->num_record_batches() ? checked(file_->ReadRecordBatch(taken_++)) : nullptr;
  }

  // A stream has no footer, and is read to its end for this.
  u64 count_rows() {
    if (file_) return checked(file_->CountRows());
    u64 rows = 0;
    while (const std::shared_ptr<::arrow::RecordBatch> batch = next()) rows += batch->num_rows();
    return rows;
  }

  u64 bytes_done() const {
    return file_ ? size_ * taken_ / std::max(file_->num_record_batches(), 1) : checked(input_->Tell());
  }

 private:
  std::shared_ptr<::arrow::io::RandomAccessFile> input_;
  u64 size_;
  std::shared_ptr<::arrow::ipc::RecordBatchFileReader> file_;
  std::shared_ptr<::arrow::RecordBatchReader> stream_;
  int taken_ = 0;
};

struct IpcSlice final : FileSlice {
  void read(std::size_t index, const ArrayVisitor& visit) override { show(*arrays[index], visit); }

  ::arrow::ArrayVector arrays;
};

// With none, Arrow would read all.
std::vector<int> top_fields_of(const std::vector<FlatField>& fields) {
  std::vector<int> tops;
  tops.reserve(fields.size());
  for (const FlatField& field : fields) tops.push_back(field.path[0]);
  std::ranges::sort(tops);
  tops.erase(std::unique(tops.begin(), tops.end()), tops.end());
  return tops.empty() ? std::vector{0} : tops;
}

class IpcScan final : public FileScan {
 public:
  IpcScan(const ScanRequest& request, std::vector<FlatField> fields)
      : fields_(std::move(fields)),
        tops_(top_fields_of(fields_)),
        batches_(request.bytes, tops_),
        slice_rows_(static_cast<i64>(request.slice_rows)) {}

  std::unique_ptr<FileSlice> next() override {
    while (done_ == rows_) {
      if (!take_batch()) return nullptr;
    }
    auto slice = std::make_unique<IpcSlice>();
    const i64 rows = std::min(rows_of_slice_, rows_ - done_);
    for (const std::shared_ptr<::arrow::Array>& array : arrays_) slice->arrays.push_back(array->Slice(done_, rows));
    slice->rows = rows;
    slice->first_row = std::exchange(first_row_, first_row_ + rows);
    slice->stored_bytes = batches_.bytes_done() - bytes_done_;
    bytes_done_ += slice->stored_bytes;
    done_ += rows;
    return slice;
  }

 private:
  bool take_batch() {
    arrays_.clear();
    const std::shared_ptr<::arrow::RecordBatch> batch = batches_.next();
    if (!batch) return false;
    check(batch->Validate());
    for (const FlatField& field : fields_) {
      const auto top = static_cast<int>(std::ranges::lower_bound(tops_, field.path[0]) - tops_.begin());
      validate(*arrays_.emplace_back(descend(batch->column(top), std::span(field.path).subspan(1))));
    }
    rows_ = batch->num_rows();
    done_ = 0;
    // The size of slices was chosen for short texts and lists, since only a batch tells how long they are.
    constexpr i64 assumed_bytes = 64;
    i64 longest = assumed_bytes;
    for (const std::shared_ptr<::arrow::Array>& array : arrays_) {
      if (::arrow::is_fixed_width(array->type_id()) || array->type_id() == ::arrow::Type::FIXED_SIZE_LIST) continue;
      longest = std::max(longest, ::arrow::util::TotalBufferSize(*array) / std::max<i64>(rows_, 1));
    }
    rows_of_slice_ = std::max<i64>(slice_rows_ * assumed_bytes / longest, 1);
    return true;
  }

  std::vector<FlatField> fields_;
  std::vector<int> tops_;
  Batches batches_;
  i64 slice_rows_;
  ::arrow::ArrayVector arrays_;
  i64 rows_ = 0;
  i64 rows_of_slice_ = 0;
  i64 done_ = 0;
  u64 first_row_ = 0;
  u64 bytes_done_ = 0;
};

class IpcFacts final : public FileFacts {
 public:
  explicit IpcFacts(const ::arrow::Schema& schema) : fields_(flatten(schema)) {}

  void export_schema(ArrowSchema& schema) const override { export_flat_schema(fields_, schema); }

  std::unique_ptr<FileScan> scan(ScanRequest request) const override {
    std::vector<FlatField> wanted;
    wanted.reserve(request.fields.size());
    for (const u32 field : request.fields) wanted.push_back(fields_[field]);
    return std::make_unique<IpcScan>(request, std::move(wanted));
  }

 private:
  std::vector<FlatField> fields_;
};

}  // namespace

std::unique_ptr<FileFacts> open_ipc(const Bytes& bytes) {
  const std::shared_ptr<::arrow::Schema> schema = Batches(bytes, {}).schema();
  return with_range_index(std::make_unique<IpcFacts>(*schema), schema->metadata().get(),
                          [&] { return Batches(bytes, {0}).count_rows(); });
}

}  // namespace graphynx::arrow
