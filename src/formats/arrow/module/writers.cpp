#include <arrow/c/bridge.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/writer.h>

#include <map>
#include <mutex>

#include "formats/arrow/module/bridge.hpp"

namespace graphynx::arrow {
namespace {

::arrow::Compression::type codec_named(const std::string& name) {
  return name == "none" ? ::arrow::Compression::UNCOMPRESSED : checked(::arrow::util::Codec::GetCompressionType(name));
}

using ::arrow::internal::ThreadPool;

// Arrow's own pool belongs to the whole process, and its size is the user's to choose. The writers of one thread count
// share a pool of ours, since a partitioned write has thousands of them.
std::shared_ptr<ThreadPool> pool_of(unsigned threads) {
  static std::mutex mutex;
  static std::map<unsigned, std::weak_ptr<ThreadPool>> pools;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<ThreadPool> pool = pools[threads].lock();
  if (!pool) pools[threads] = pool = checked(ThreadPool::Make(static_cast<int>(threads)));
  return pool;
}

class ParquetWriter final : public FileWriter {
 public:
  explicit ParquetWriter(WriteRequest request)
      : schema_(checked(::arrow::ImportSchema(&request.schema))),
        pool_(request.threads > 1 ? pool_of(request.threads) : nullptr) {
    parquet::WriterProperties::Builder properties;
    properties.compression(request.compression == "lz4" ? ::arrow::Compression::LZ4 : codec_named(request.compression))
        ->enable_store_decimal_as_integer()
        ->enable_page_checksum();
    parquet::ArrowWriterProperties::Builder options;
    // The schema keeps the sizes of tensors and the names of time zones.
    options.store_schema()->set_use_threads(request.threads > 1);
    if (pool_) options.set_executor(pool_.get());
    writer_ = checked(parquet::arrow::FileWriter::Open(*schema_, ::arrow::default_memory_pool(),
                                                       make_output(std::move(request.sink)), properties.build(),
                                                       options.build()));
  }

  // Only a buffered row group is encoded in parallel.
  void write(ArrowArray& rows) override {
    const std::shared_ptr<::arrow::RecordBatch> batch = checked(::arrow::ImportRecordBatch(&rows, schema_));
    check(writer_->NewBufferedRowGroup());
    check(writer_->WriteRecordBatch(*batch));
  }
  void close() override { check(writer_->Close()); }

 private:
  std::shared_ptr<::arrow::Schema> schema_;
  std::shared_ptr<ThreadPool> pool_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

class IpcWriter final : public FileWriter {
 public:
  explicit IpcWriter(WriteRequest request) : schema_(checked(::arrow::ImportSchema(&request.schema))) {
    ::arrow::ipc::IpcWriteOptions options = ::arrow::ipc::IpcWriteOptions::Defaults();
    options.use_threads = false;
    options.codec = checked(::arrow::util::Codec::Create(codec_named(request.compression)));
    const std::shared_ptr<::arrow::io::OutputStream> output = make_output(std::move(request.sink));
    writer_ = checked(request.is_stream ? ::arrow::ipc::MakeStreamWriter(output, schema_, options)
                                        : ::arrow::ipc::MakeFileWriter(output, schema_, options));
  }

  void write(ArrowArray& rows) override {
    check(writer_->WriteRecordBatch(*checked(::arrow::ImportRecordBatch(&rows, schema_))));
  }
  void close() override { check(writer_->Close()); }

 private:
  std::shared_ptr<::arrow::Schema> schema_;
  std::shared_ptr<::arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<FileWriter> create_parquet(WriteRequest request) {
  return std::make_unique<ParquetWriter>(std::move(request));
}

std::unique_ptr<FileWriter> create_ipc(WriteRequest request) { return std::make_unique<IpcWriter>(std::move(request)); }

}  // namespace graphynx::arrow
