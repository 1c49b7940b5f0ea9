#include "formats/arrow/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/arrow.hpp>

#include "base/errors.hpp"
#include "columns/vector_builder.hpp"
#include "formats/arrow/export.hpp"
#include "formats/format.hpp"
#include "io/streams.hpp"

namespace graphynx::arrow {
namespace {

// Row groups have a fixed number of rows, so that the file does not depend on how the input was cut into batches.
class GroupWriter final : public FormatWriter {
 public:
  GroupWriter(const Codec& codec, const Write& write, unsigned threads, Sink sink)
      : write_(write), codec_(codec), threads_(threads), sink_(std::move(sink)) {
    std::size_t bytes = 0;
    for (const ExprPtr& column : write.columns) {
      held_.emplace_back(column->type, column->width, 0);
      bytes += std::max<std::size_t>(column->width * column->type.size(), sizeof(u64));
    }
    group_rows_ = std::clamp<std::size_t>((std::size_t{64} << 20) / bytes, 1, std::size_t{128} << 10);
  }

  void add(const EncodedRows& encoded) override {
    for (std::size_t done = 0; done < encoded.rows;) {
      const std::size_t count = std::min(encoded.rows - done, group_rows_ - held_[0].rows());
      for (std::size_t i = 0; i < held_.size(); ++i) held_[i].append(encoded.chunk.columns[i], done, count);
      done += count;
      if (held_[0].rows() == group_rows_) flush();
    }
  }

  std::size_t held_bytes() const override {
    std::size_t bytes = 0;
    for (const VectorBuilder& column : held_) bytes += column.bytes() + column.rows();
    return bytes;
  }

  void flush() override {
    Chunk group{{}, held_[0].rows()};
    if (group.rows == 0) return;
    for (VectorBuilder& column : held_) group.columns.push_back(column.finish());
    Owned<ArrowArray> rows;
    export_chunk(group, rows);
    with_file([&](FileWriter& file) { file.write(rows); });
  }

  void finish() override {
    flush();
    with_file([](FileWriter& file) { file.close(); });
  }

 private:
  // Arrow calls this, even from its destructors, and must meet no exception of ours.
  void take(std::string_view made) {
    if (!is_in_call_ || failure_) return;
    try {
      sink_(made);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void with_file(const std::function<void(FileWriter&)>& work) {
    is_in_call_ = true;
    try {
      if (!file_) {
        Owned<ArrowSchema> schema;
        export_schema(schema_of(write_), schema);
        const bool is_stream = write_.path == "-" || write_.path.extension() == ".arrows";
        file_ = codec_.create(
            {is_stream, schema, *write_.options.compression, threads_, [this](std::string_view made) { take(made); }});
      }
      work(*file_);
    } catch (const std::exception& error) {
      if (!failure_)
        failure_ = std::make_exception_ptr(IoError("cannot write " + write_.path.string() + ": " + error.what()));
    }
    is_in_call_ = false;
    if (failure_) std::rethrow_exception(failure_);
  }

  const Write& write_;
  const Codec& codec_;
  unsigned threads_;
  Sink sink_;
  std::vector<VectorBuilder> held_;
  std::size_t group_rows_;
  bool is_in_call_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<FileWriter> file_;
};

}  // namespace

void complete_compression(WriteStep& write, const std::vector<std::string>& choices) {
  if (compression_for(write.path) != Compression::none) {
    throw PipelineError(
        fmt::format("{} is compressed inside, and not as a whole", format_of(*write.options.format).title),
        "leave " + write.path.extension().string() + " off the path, and give `compression`");
  }
  const std::string& name = *(write.options.compression = write.options.compression.value_or(choices[0]));
  if (std::ranges::count(choices, name) == 0)
    throw PipelineError("there is no compression " + quote(name), suggest(name, choices, "choices"));
  load_module();
}

EncodedRows pass_rows(const Write& /*write*/, const Chunk& rows) { return {rows.rows, {}, rows}; }

std::unique_ptr<FormatWriter> make_writer(Codec Module::* codec, const Write& write, unsigned threads,
                                          FormatWriter::Sink sink) {
  return std::make_unique<GroupWriter>(load_module().*codec, write, threads, std::move(sink));
}

}  // namespace graphynx::arrow
