#include "jobs/write_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "formats/arrow/module.hpp"
#include "formats/detect.hpp"
#include "io/streams.hpp"

namespace graphynx {
namespace {

void refuse_other_formats(const std::filesystem::path& path) {
  const std::string own =
      to_lower((compression_for(path) == Compression::none ? path : path.stem()).extension().string());
  for (const std::string_view extension : {".xlsx", ".xls", ".ods", ".xz", ".bz2", ".zip", ".npz", ".orc", ".avro",
                                           ".h5", ".hdf5", ".pkl", ".xml", ".sqlite", ".duckdb"}) {
    if (own == extension)
      throw PipelineError(fmt::format("graphynx cannot write {} files", extension),
                          "write .csv, .tsv, .json, .jsonl, .parquet, .arrow or .npy");
  }
}

void complete_csv(WriteStep& write) {
  const bool is_tsv = write.path.extension() == ".tsv" || write.path.stem().extension() == ".tsv";
  const char delimiter = *(write.options.delimiter = write.options.delimiter.value_or(is_tsv ? '\t' : ','));
  if (delimiter == '"' || delimiter == '\n' || delimiter == '\r')
    throw PipelineError("a quote or a line end cannot be the delimiter");
}

void complete_compression(WriteStep& write) {
  const bool is_parquet = write.options.format == FileFormat::parquet;
  if (compression_for(write.path) != Compression::none)
    throw PipelineError(fmt::format("{} is compressed inside, and not as a whole", format_title(*write.options.format)),
                        "leave " + write.path.extension().string() + " off the path, and give `compression`");
  const std::vector<std::string> known = is_parquet ? std::vector<std::string>{"zstd", "snappy", "gzip", "lz4", "none"}
                                                    : std::vector<std::string>{"none", "zstd", "lz4"};
  const std::string& name = *(write.options.compression = write.options.compression.value_or(known[0]));
  if (std::ranges::count(known, name) == 0)
    throw PipelineError("there is no compression " + quote(name), suggest(name, known, "choices"));
  arrow::load_module();
}

}  // namespace

void complete_options(WriteStep& write) {
  WriteOptions& options = write.options;
  if (write.path.empty()) throw PipelineError("it names no file");
  if (write.path == "-" && !options.partition_by.empty())
    throw PipelineError("standard output cannot be partitioned", "give it a folder");
  if (options.existing == ExistingPartitions::keep && options.partition_by.empty())
    throw PipelineError("`existing: keep` is for partitions, and this write would replace its file",
                        "add `partition_by`, or leave `existing` out");
  if (!options.format) refuse_other_formats(write.path);
  const FileFormat format =
      *(options.format = options.format.value_or(format_named_by(write.path).value_or(FileFormat::csv)));
  constexpr const char* file_names[] = {"data.csv",     "data.json",  "data.jsonl",
                                        "data.parquet", "data.arrow", "data.npy"};
  if (!options.partition_by.empty() && !write.path.has_extension()) write.path /= file_names[static_cast<int>(format)];

  if (format == FileFormat::csv) {
    complete_csv(write);
  } else if (options.delimiter || !options.header || options.spreadsheet) {
    throw PipelineError(
        fmt::format("`delimiter`, `header` and `spreadsheet` mean nothing for {}", format_title(format)),
        "leave them out");
  }
  if (format == FileFormat::parquet || format == FileFormat::arrow) {
    complete_compression(write);
  } else if (options.compression) {
    throw PipelineError("`compression` is for Parquet and Arrow IPC", "end the path in .gz or .zst");
  }
}

}  // namespace graphynx
