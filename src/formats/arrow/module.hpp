#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "formats/arrow/c_data.hpp"

// What we ask of Arrow's C++ libraries. They are large and slow to load, so the code that calls them is a module that
// is loaded at the first use. It reports Arrow's errors as std::runtime_error.
namespace graphynx::arrow {

struct Bytes {
  u64 size;
  // Threads may share it.
  std::function<std::size_t(u64 offset, std::span<char> into)> read_at;
};

using Sink = std::function<void(std::string_view)>;
using ArrayVisitor = std::function<void(const ArrowSchema&, const ArrowArray&)>;

// As StoredTable::Slice and StoredTable::Scan.
class FileSlice {
 public:
  virtual ~FileSlice() = default;
  virtual void read(std::size_t index, const ArrayVisitor& visit) = 0;

  u64 first_row = 0;
  std::size_t rows = 0;
  u64 stored_bytes = 0;
};

class FileScan {
 public:
  virtual ~FileScan() = default;
  virtual std::unique_ptr<FileSlice> next() = 0;
};

struct ScanRequest {
  Bytes bytes;
  std::vector<u32> fields;
  std::vector<u32> skipped_groups;
  std::size_t slice_rows;
};

// The fields of structs are fields of the file, with dotted names.
class FileFacts {
 public:
  virtual ~FileFacts() = default;
  // Then nothing else may be asked.
  virtual bool is_encrypted() const { return false; }
  virtual void export_schema(ArrowSchema& schema) const = 0;
  // The most that a value of a field takes on average in any row group, where that is known.
  virtual std::size_t typical_bytes(u32 /*field*/) const { return 0; }
  // The rows and the bytes of each.
  virtual std::vector<std::pair<u64, u64>> groups() const { return {}; }
  // Shows an array of the least and the greatest value, and returns the count of nulls, where they are known.
  virtual std::optional<u64> bounds(u32 /*group*/, u32 /*field*/, const ArrayVisitor& /*visit*/) const { return {}; }
  virtual std::unique_ptr<FileScan> scan(ScanRequest request) const = 0;
};

struct WriteRequest {
  // Arrow IPC with no footer.
  bool is_stream;
  // Taken over.
  ArrowSchema& schema;
  std::string compression;
  unsigned threads;
  // It must not throw.
  Sink sink;
};

class FileWriter {
 public:
  virtual ~FileWriter() = default;
  // Takes a struct array over, and writes it as one row group or record batch.
  virtual void write(ArrowArray& rows) = 0;
  virtual void close() = 0;
};

struct Codec {
  std::unique_ptr<FileFacts> (*open)(const Bytes& bytes);
  std::unique_ptr<FileWriter> (*create)(WriteRequest request);
};

struct Module {
  Codec ipc;
  Codec parquet;
};

// Throws PipelineError if the module or Arrow's libraries are not there.
const Module& load_module();

}  // namespace graphynx::arrow
