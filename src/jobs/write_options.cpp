#include "jobs/write_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "formats/format.hpp"

namespace graphynx {
namespace {

void refuse_other_formats(const std::filesystem::path& path) {
  const std::string own = table_extension(path);
  for (const std::string_view extension : {".xlsx", ".xls", ".ods", ".xz", ".bz2", ".zip", ".npz", ".orc", ".avro",
                                           ".h5", ".hdf5", ".pkl", ".xml", ".sqlite", ".duckdb"}) {
    if (own == extension)
      throw PipelineError(fmt::format("graphynx cannot write {} files", extension),
                          "write .csv, .tsv, .json, .jsonl, .parquet, .arrow or .npy");
  }
}

void refuse_idle_write_options(const WriteOptions& options, const Format& format) {
  const auto takes = [&](std::string_view option) { return std::ranges::count(format.write_options, option) != 0; };
  if ((options.delimiter && !takes("delimiter")) || (!options.header && !takes("header")) ||
      (options.spreadsheet && !takes("spreadsheet"))) {
    throw PipelineError(fmt::format("`delimiter`, `header` and `spreadsheet` mean nothing for {}", format.title),
                        "leave them out");
  }
  if (options.compression && !takes("compression"))
    throw PipelineError("`compression` is for Parquet and Arrow IPC", "end the path in .gz or .zst");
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
  const Format* const named = options.format ? &format_of(*options.format) : format_named_by(write.path);
  const Format& format = named != nullptr ? *named : default_format();
  options.format = format.id;
  if (!options.partition_by.empty() && !write.path.has_extension())
    write.path /= fmt::format("data{}", format.extensions[0]);
  refuse_idle_write_options(options, format);
  if (format.complete_write != nullptr) format.complete_write(write);
}

void check_written_columns(const TypedGraph& graph) {
  for (const Node& node : graph.nodes) {
    const auto* write = node.as<Write>();
    if (write == nullptr || write->table) continue;
    if (const auto check = format_of(*write->options.format).check_columns) in_step(node.label, [&] { check(*write); });
  }
}

}  // namespace graphynx
