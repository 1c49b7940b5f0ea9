#include "formats/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "base/stopping.hpp"
#include "formats/detect.hpp"
#include "formats/input_files.hpp"

namespace graphynx {
namespace {

void refuse_idle_options(const Source& source) {
  const ReadOptions& options = source.options;
  const Format& format = format_of(source.format);
  const std::pair<std::string_view, bool> given[] = {
      {"delimiter", options.delimiter.has_value()},
      {"quote", options.quote.has_value()},
      {"escape", options.escape.has_value()},
      {"comment", options.comment.has_value()},
      {"trim", options.trim.has_value()},
      {"header", options.header.has_value()},
      {"trailing_delimiter", options.trailing_delimiter.has_value()},
      {"skip", options.skip.has_value()},
      {"encoding", options.encoding.has_value()},
      {"names", !options.names.empty()},
      {"records", options.records.has_value()},
  };
  for (const auto& [option, is_given] : given) {
    if (!is_given || std::ranges::count(format.read_options, option) != 0) continue;
    throw PipelineError(
        fmt::format("{} is {}, for which `{}` means nothing", source.files[0].name(), format.title, option),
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
    if (source.files.empty() && (!is_empty || empty.empty())) source.format = format.id;
    if (!is_empty && format.id != source.format) {
      throw DataError(fmt::format("{} is {}, but {} is {}", source.files[0].name(), format_of(source.format).title,
                                  file.name(), format.title),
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
  if (const Format* named = format_named_by(source.rejects); named != nullptr && named != &default_format()) {
    throw PipelineError(fmt::format("rejects are CSV, but {} names {}", source.rejects.string(), named->title),
                        "give it the extension .csv");
  }
  if (step.table) {
    source.format = memory_format().id;
    source.files.push_back({.path = step.paths[0], .stored = step.table, .is_in_memory = true});
  } else {
    add_files(source, step, stop);
    refuse_idle_options(source);
  }
  const Format& format = format_of(source.format);
  source.traits = format.traits;
  return format.sniff(std::move(source));
}

Source settle_source(Source source, unsigned threads, const std::stop_token& stop) {
  const std::string whole = survey_files(source, {}, threads, stop);
  return settle_source(std::move(source), {&whole, 1});
}

std::string survey_files(const Source& source, const FileRange& range, unsigned threads, const std::stop_token& stop) {
  return format_of(source.format).survey(source, range, threads, stop);
}

Source settle_source(Source source, std::span<const std::string> surveys) {
  const Format& format = format_of(source.format);
  return format.settle(std::move(source), surveys);
}

bool may_change(const Source& source, const SourceColumn& column) {
  return !source.is_settled && format_of(source.format).may_change(source, column);
}

}  // namespace graphynx
