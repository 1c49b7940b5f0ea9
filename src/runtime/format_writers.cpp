#include "runtime/format_writers.hpp"

#include <algorithm>
#include <graphynx/arrow.hpp>
#include <graphynx/error.hpp>

#include "columns/tables.hpp"
#include "formats/arrow/module.hpp"
#include "formats/csv/file_writer.hpp"
#include "formats/csv/writer.hpp"
#include "formats/json/writer.hpp"
#include "formats/npy/header.hpp"
#include "formats/npy/writer.hpp"
#include "io/spool.hpp"
#include "io/streams.hpp"

namespace graphynx {
namespace {

std::string compressed(const Write& write, std::string bytes) {
  return compress_frame(compression_for(write.path), std::move(bytes));
}

std::string encode_bytes(const Write& write, const Chunk& table, std::span<const std::size_t> columns) {
  const FileFormat format = *write.options.format;
  if (format == FileFormat::json) return json::encode_rows(schema_of(write), to_table(table), columns, ",\n");
  if (format == FileFormat::jsonl) return json::encode_rows(schema_of(write), to_table(table), columns, "\n") + "\n";
  if (format == FileFormat::npy) return npy::encode_rows(schema_of(write), to_table(table), columns);
  std::string text;
  const std::string header = csv::header_line(write.header, write.options);
  if (write.options.spreadsheet) {
    csv::append_rows(text, to_chunk(csv::with_formulas_defused(to_table(table))), columns, *write.options.delimiter,
                     header);
  } else {
    csv::append_rows(text, table, columns, *write.options.delimiter, header);
  }
  return text;
}

class CsvWriter final : public FormatWriter {
 public:
  CsvWriter(const Write& write, Sink sink) : file_(write.header, write.options, write.path, std::move(sink)) {}

  void add(const EncodedRows& encoded) override {
    if (encoded.rows != 0) file_.add(encoded.text.empty() ? encoded.bytes : encoded.text, encoded.bytes, encoded.rows);
  }
  void finish() override { file_.finish(); }

 private:
  csv::FileWriter file_;
};

class JsonWriter final : public FormatWriter {
 public:
  JsonWriter(const Write& write, Sink sink)
      : write_(write), sink_(std::move(sink)), is_array_(write.options.format == FileFormat::json) {
    put(is_array_ ? "[" : "");
  }

  void add(const EncodedRows& encoded) override {
    if (is_array_) put(std::exchange(has_rows_, true) ? ",\n" : "\n");
    sink_(encoded.bytes);
  }
  void finish() override {
    if (is_array_) put("\n]\n");
  }

 private:
  void put(std::string text) { sink_(compressed(write_, std::move(text))); }

  const Write& write_;
  Sink sink_;
  bool is_array_;
  bool has_rows_ = false;
};

// The header has the count of rows, so they wait until that is known.
class NpyWriter final : public FormatWriter {
 public:
  NpyWriter(const Write& write, Sink sink) : write_(write), sink_(std::move(sink)) {}

  void add(const EncodedRows& encoded) override {
    spool_.put_array(encoded.bytes);
    rows_ += encoded.rows;
  }
  void finish() override {
    sink_(compressed(write_, npy::header_bytes(schema_of(write_), rows_)));
    for (std::string bytes; !spool_.is_used_up(); sink_(bytes)) spool_.get_array(bytes);
  }

 private:
  const Write& write_;
  Sink sink_;
  Spool spool_{std::size_t{4} << 20};
  u64 rows_ = 0;
};

// Row groups have a fixed number of rows, so that the file does not depend on how the input was cut into batches.
class ArrowWriter final : public FormatWriter {
 public:
  ArrowWriter(const Write& write, unsigned threads, Sink sink) : write_(write), sink_(std::move(sink)) {
    std::size_t bytes = 0;
    for (const ExprPtr& column : write.columns) {
      held_.columns.emplace_back(column->type, column->width);
      bytes += std::max<std::size_t>(row_bytes(held_.columns.back()), sizeof(u64));
    }
    group_rows_ = std::clamp<std::size_t>((std::size_t{64} << 20) / bytes, 1, std::size_t{128} << 10);
    arrow::Owned<ArrowSchema> schema;
    export_schema(schema_of(write), schema);
    const bool is_stream = write.path == "-" || write.path.extension() == ".arrows";
    const arrow::Module& module = arrow::load_module();
    call([&] {
      file_ = module.create({*write.options.format, is_stream, schema, *write.options.compression, threads,
                             [this](std::string_view made) { made_ += made; }});
    });
  }

  void add(const EncodedRows& encoded) override {
    for (std::size_t done = 0; done < encoded.rows;) {
      Table part{{}, std::min(encoded.rows - done, group_rows_ - held_.rows)};
      for (const Column& column : part.rows == encoded.rows ? std::span<const Column>() : encoded.table.columns)
        part.columns.push_back(slice_of(column, done, part.rows));
      append_rows(held_, part.rows == encoded.rows ? encoded.table : part);
      done += part.rows;
      if (held_.rows == group_rows_) flush();
    }
  }

  std::size_t held_bytes() const override { return held_.rows == 0 ? 0 : size_in_bytes(held_); }

  void flush() override {
    if (held_.rows == 0) return;
    Table empty;
    for (const Column& column : held_.columns) empty.columns.emplace_back(column.dtype, column.width);
    arrow::Owned<ArrowArray> rows;
    export_table(std::make_shared<Table>(std::exchange(held_, std::move(empty))), rows);
    call([&] { file_->write(rows); });
  }

  void finish() override {
    flush();
    call([&] { file_->close(); });
  }

 private:
  void call(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      throw IoError("cannot write " + write_.path.string() + ": " + error.what());
    }
    sink_(std::exchange(made_, {}));
  }

  const Write& write_;
  Sink sink_;
  Table held_;
  std::size_t group_rows_;
  // Arrow writes here, even from its destructors, and never to the file itself.
  std::string made_;
  std::unique_ptr<arrow::FileWriter> file_;
};

bool is_arrows_work(const Write& write) {
  return write.options.format == FileFormat::parquet || write.options.format == FileFormat::arrow;
}

}  // namespace

EncodedRows encode(const Write& write, const Chunk& table, std::span<const std::size_t> columns) {
  EncodedRows encoded{"", table.rows};
  if (is_arrows_work(write)) {
    encoded.table = to_table(table.pick(columns));
  } else {
    std::string bytes = encode_bytes(write, table, columns);
    if (write.options.format == FileFormat::csv && compression_for(write.path) != Compression::none)
      encoded.text = bytes;
    encoded.bytes = compressed(write, std::move(bytes));
  }
  return encoded;
}

std::unique_ptr<FormatWriter> make_format_writer(const Write& write, unsigned threads, FormatWriter::Sink sink) {
  if (is_arrows_work(write)) return std::make_unique<ArrowWriter>(write, threads, std::move(sink));
  if (write.options.format == FileFormat::npy) return std::make_unique<NpyWriter>(write, std::move(sink));
  if (write.options.format == FileFormat::csv) return std::make_unique<CsvWriter>(write, std::move(sink));
  return std::make_unique<JsonWriter>(write, std::move(sink));
}

}  // namespace graphynx
