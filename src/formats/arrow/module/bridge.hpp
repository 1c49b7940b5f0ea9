#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "formats/arrow/module.hpp"

// What the module's readers and writers share.
namespace graphynx::arrow {

void check(const ::arrow::Status& status);

template <class T>
T checked(::arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

std::shared_ptr<::arrow::io::RandomAccessFile> make_input(Bytes bytes);
std::shared_ptr<::arrow::io::OutputStream> make_output(Sink sink);

// A field that is no struct, and the way to it through those that are.
struct FlatField {
  std::shared_ptr<::arrow::Field> field;
  std::vector<int> path;
};

std::vector<FlatField> flatten(const ::arrow::Schema& schema);
void export_flat_schema(const std::vector<FlatField>& fields, ArrowSchema& schema);
// It is null wherever a struct around it is.
std::shared_ptr<::arrow::Array> descend(std::shared_ptr<::arrow::Array> array, std::span<const int> path);
// Throws unless it is safe to read: a damaged file can hold any offsets and indices.
void validate(const ::arrow::Array& array);
void show(const ::arrow::Array& array, const ArrayVisitor& visit);

// Adds the index that pandas has kept only in the metadata, if there is one. The metadata may be null.
std::unique_ptr<FileFacts> with_range_index(std::unique_ptr<FileFacts> facts, const ::arrow::KeyValueMetadata* metadata,
                                            const std::function<u64()>& count_rows);

std::unique_ptr<FileFacts> open_parquet(const Bytes& bytes);
std::unique_ptr<FileFacts> open_ipc(const Bytes& bytes);
std::unique_ptr<FileWriter> create_parquet(WriteRequest request);
std::unique_ptr<FileWriter> create_ipc(WriteRequest request);

}  // namespace graphynx::arrow
