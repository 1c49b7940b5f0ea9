#include "formats/detect.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "formats/foreign_formats.hpp"
#include "formats/source_bytes.hpp"

namespace graphynx {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_bytes = 512;
constexpr std::size_t most_blank_bytes = std::size_t{1} << 20;

// Options that describe text say that the user knows better.
void refuse_foreign_format(const SourceFile& file, std::string_view head, const ReadOptions& options) {
  const std::optional<ForeignFormat> foreign = foreign_format_of(head);
  if (!foreign || options.skip > 0 ||
      (foreign->is_text && (options.delimiter || options.format == default_format().id)))
    return;
  throw DataError(fmt::format("{} is {}, which graphynx cannot read", file.name(), foreign->title),
                  std::string(foreign->hint));
}

// Zeros count as blank only in UTF-16 and UTF-32. A file of zeros alone is what a crash leaves.
bool is_blank(std::string_view bytes) {
  constexpr std::string_view blanks = " \t\r\n\x1A\0"sv;
  for (const std::string_view mark : {"\xFF\xFE"sv, "\xFE\xFF"sv, "\0\0\xFE\xFF"sv}) {
    if (bytes.starts_with(mark)) return bytes.find_first_not_of(blanks, mark.size()) == std::string_view::npos;
  }
  if (bytes.starts_with("\uFEFF")) bytes.remove_prefix(3);
  // This is how pandas writes a frame with no columns.
  if (bytes == "\"\"\n" || bytes == "\"\"\r\n") return true;
  return bytes.find_first_not_of(blanks.substr(0, blanks.size() - 1)) == std::string_view::npos;
}

const Format* format_with(bool (*Format::*test)(std::string_view), std::string_view head) {
  for (const Format* format : all_formats()) {
    if (format->*test != nullptr && (format->*test)(head)) return format;
  }
  return nullptr;
}

const Format& likely_format(const SourceFile& file, std::string_view head, const ReadOptions& options) {
  const Format* format = options.format ? &format_of(*options.format) : format_with(&Format::has_signature, head);
  if (format == nullptr && !options.delimiter) format = format_with(&Format::has_likeness, head);
  if (format == nullptr && !options.delimiter) format = format_named_by(file.path);
  return format != nullptr ? format_of(format->read_as.value_or(format->id)) : default_format();
}

}  // namespace

DetectedFormat detect_format(SourceFile& file, const ReadOptions& options) {
  const std::shared_ptr<ReadableFile> opened = file_system().open(file.path);
  ByteStream stream(opened);
  std::string head;
  bool has_more = stream.append_to(head, head_bytes);
  while (has_more && head.size() < most_blank_bytes && is_blank(head)) has_more = stream.append_to(head, head.size());
  file.is_compressed = stream.is_compressed();
  if (opened->is_seekable()) {
    file.stored_bytes = opened->size();
    file.fingerprint = fingerprint_of(*opened);
  } else {
    stream.unread(head);
    file.pipe = std::make_shared<Pipe>(std::move(stream));
  }

  refuse_foreign_format(file, head, options);
  // A blank line of a table with one column is a row, where such rows are kept.
  const bool is_empty = !has_more && (options.keep_empty_rows && options.header == 0 ? head.empty() : is_blank(head));
  return {likely_format(file, head, options), is_empty};
}

}  // namespace graphynx
