#include "formats/sources.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "base/stopping.hpp"
#include "formats/csv/inference.hpp"
#include "formats/csv/sniffer.hpp"
#include "formats/detect.hpp"
#include "formats/input_files.hpp"
#include "formats/json/sniffer.hpp"
#include "formats/stored/sniffer.hpp"

namespace graphynx {
namespace {

void refuse_idle_options(const Source& source) {
  const ReadOptions& options = source.options;
  const bool is_csv = !source.is_decoded();
  const std::pair<std::string_view, bool> idle[] = {
      {"delimiter", options.delimiter && !is_csv},
      {"quote", options.quote && !is_csv},
      {"escape", options.escape && !is_csv},
      {"comment", options.comment && !is_csv},
      {"trim", options.trim && !is_csv},
      {"header", options.header && !is_csv},
      {"trailing_delimiter", options.trailing_delimiter && !is_csv},
      {"skip", options.skip && !is_csv && !source.is_json()},
      {"encoding", options.encoding && !is_csv && !source.is_json()},
      {"names", !options.names.empty() && source.is_json()},
      {"records", options.records && !source.is_json()},
  };
  for (const auto& [option, is_idle] : idle) {
    if (!is_idle) continue;
    throw PipelineError(fmt::format("{} is {}, for which `{}` means nothing", source.files[0].name(),
                                    format_title(source.format), option),
                        "leave that option out, or give the file's `format`");
  }
}

// An empty file among others has no rows and no columns. If all are empty, the first is read, and says what it lacks.
void add_files(Source& source, const ReadStep& step, const std::stop_token& stop) {
  std::vector<SourceFile> empty;
  for (InputFile& input : find_input_files(step.paths, step.options.folder_columns)) {
    throw_if_stopped(stop);
    SourceFile file{input.path, std::move(input.folders)};
    if (file.path.native().starts_with(step.unshown_folder)) file.unshown_bytes = step.unshown_folder.size();
    const auto [format, is_empty] = detect_format(file, step.options);
    if (source.files.empty() && (!is_empty || empty.empty())) source.format = format;
    if (!is_empty && format != source.format) {
      throw DataError(fmt::format("{} is {}, but {} is {}", source.files[0].name(), format_title(source.format),
                                  file.name(), format_title(format)),
                      "one read step takes one format; pick the files by a pattern, such as `**/*.parquet`");
    }
    (is_empty ? empty : source.files).push_back(std::move(file));
  }
  if (source.files.empty()) return source.files.push_back(std::move(empty[0]));
  if (empty.size() == 1) source.notes.push_back(empty[0].name() + " is empty, and was left out");
  if (empty.size() > 1)
    source.notes.push_back(
        fmt::format("{} and {} more are empty, and were left out", empty[0].name(), empty.size() - 1));
}

}  // namespace

Source sniff_source(const ReadStep& step, const std::stop_token& stop) {
  const StopScope scope(stop);
  Source source;
  source.options = step.options;
  source.rejects = step.options.rejects;
  if (const FileFormat named = format_named_by(source.rejects).value_or(FileFormat::csv); named != FileFormat::csv) {
    throw PipelineError(fmt::format("rejects are CSV, but {} names {}", source.rejects.string(), format_title(named)),
                        "give it the extension .csv");
  }
  if (step.table) {
    source.format = FileFormat::arrow;
    source.files.push_back({.path = step.paths[0], .stored = step.table, .is_in_memory = true});
    return stored::sniff(std::move(source));
  }
  add_files(source, step, stop);
  refuse_idle_options(source);
  if (!source.is_decoded()) return csv::sniff(std::move(source));
  return source.is_json() ? json::sniff(std::move(source)) : stored::sniff(std::move(source));
}

Source settle_source(Source source, unsigned threads, const std::stop_token& stop) {
  const std::string whole = survey_files(source, {}, threads, stop);
  return settle_source(std::move(source), {&whole, 1});
}

std::string survey_files(const Source& source, const FileRange& range, unsigned threads, const std::stop_token& stop) {
  return source.is_json() ? json::survey_files(source, range, threads, stop)
                          : csv::survey_files(source, range, threads, stop);
}

Source settle_source(Source source, std::span<const std::string> surveys) {
  return source.is_json() ? json::settle_types(std::move(source), surveys)
                          : csv::settle_types(std::move(source), surveys);
}

bool may_change(const Source& source, const SourceColumn& column) {
  return source.is_json() ? !source.is_settled && source.can_reread() : csv::may_change(source, column);
}

}  // namespace graphynx
