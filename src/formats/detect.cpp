#include "formats/detect.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "base/strings.hpp"
#include "formats/foreign_formats.hpp"
#include "io/streams.hpp"

namespace graphynx {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_bytes = 512;
constexpr std::size_t most_blank_bytes = std::size_t{1} << 20;

// Options that describe text say that the user knows better.
void refuse_foreign_format(const SourceFile& file, std::string_view head, const ReadOptions& options) {
  const std::optional<ForeignFormat> foreign = foreign_format_of(head);
  if (!foreign || options.skip > 0 || (foreign->is_text && (options.delimiter || options.format == FileFormat::csv)))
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

std::optional<FileFormat> signed_format(std::string_view head) {
  // A page's header follows, or the length of one that is encrypted.
  if (head.starts_with("PAR1\x15") || (head.starts_with("PAR1") && head.size() > 7 && head[6] == 0 && head[7] == 0))
    return FileFormat::parquet;
  if (head.starts_with("ARROW1\0"sv) || head.starts_with("\xFF\xFF\xFF\xFF")) return FileFormat::arrow;
  if (head.starts_with("\x93NUMPY")) return FileFormat::npy;
  return {};
}

// Leaving out zeros and byte order marks lets this see through UTF-16.
bool looks_like_json(std::string head) {
  std::erase_if(head, [](char byte) { return static_cast<u8>(byte) <= ' ' || static_cast<u8>(byte) > 0x7F; });
  return head.starts_with("{\"") || head.starts_with("[{") || head.starts_with("{}{");
}

}  // namespace

std::optional<FileFormat> format_named_by(const std::filesystem::path& path) {
  constexpr std::pair<std::string_view, FileFormat> extensions[] = {
      {".csv", FileFormat::csv},       {".tsv", FileFormat::csv},      {".json", FileFormat::json},
      {".jsonl", FileFormat::jsonl},   {".ndjson", FileFormat::jsonl}, {".parquet", FileFormat::parquet},
      {".pq", FileFormat::parquet},    {".arrow", FileFormat::arrow},  {".arrows", FileFormat::arrow},
      {".feather", FileFormat::arrow}, {".ipc", FileFormat::arrow},    {".npy", FileFormat::npy},
  };
  const std::string own =
      to_lower((compression_for(path) == Compression::none ? path : path.stem()).extension().string());
  for (const auto& [extension, format] : extensions) {
    if (own == extension) return format;
  }
  return {};
}

std::string_view format_title(FileFormat format) {
  constexpr std::string_view titles[] = {"CSV", "JSON", "JSON", "Parquet", "Arrow IPC", "a NumPy array"};
  return titles[static_cast<int>(format)];
}

DetectedFormat detect_format(SourceFile& file, const ReadOptions& options) {
  ByteStream stream(File::open(file.path));
  std::string head;
  bool has_more = stream.append_to(head, head_bytes);
  while (has_more && head.size() < most_blank_bytes && is_blank(head)) has_more = stream.append_to(head, head.size());
  file.is_compressed = stream.is_compressed();
  std::error_code error;
  if (file.path == "-" || !std::filesystem::is_regular_file(file.path, error)) {
    stream.unread(head);
    file.pipe = std::make_shared<Pipe>(std::move(stream));
  } else {
    file.stored_bytes = std::filesystem::file_size(file.path, error);
    file.changed_at = std::filesystem::last_write_time(file.path, error);
  }

  refuse_foreign_format(file, head, options);
  // A blank line of a table with one column is a row, where such rows are kept.
  const bool is_empty = !has_more && (options.keep_empty_rows && options.header == 0 ? head.empty() : is_blank(head));
  std::optional<FileFormat> format = options.format ? options.format : signed_format(head);
  if (!format && options.delimiter) format = FileFormat::csv;
  if (!format) format = looks_like_json(head) ? FileFormat::json : format_named_by(file.path).value_or(FileFormat::csv);
  return {format == FileFormat::jsonl ? FileFormat::json : *format, is_empty};
}

}  // namespace graphynx
