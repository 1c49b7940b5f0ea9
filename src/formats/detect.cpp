#include "formats/detect.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "core/strings.hpp"
#include "formats/streams.hpp"

namespace graphynx {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t head_bytes = 256;

void refuse_other_formats(const SourceFile& file, std::string_view head) {
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"PK\x03\x04", "a zip archive, such as .xlsx, .ods or .npz"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls)"},
      {"\xFD"
       "7zXZ",
       "xz"},
      {"BZh91AY", "bzip2"},
      {"SQLite format 3", "an SQLite database"},
      {"\x89HDF\r\n", "HDF5"},
      {"Obj\x01", "Avro"},
      {"%PDF-", "a PDF"},
      {"<?xml", "XML"},
      {"<!DOCTYPE html", "a web page"},
      {"<!doctype html", "a web page"},
      {"<html", "a web page"},
      {"PARE\x15", "encrypted Parquet"},
      {"FEA1\0"sv, "Feather version 1"},
      {"ORC\x0A\x06", "ORC"},
      {"\x80\x04\x95", "a Python pickle"},
      {"\x80\x05\x95", "a Python pickle"},
  };
  for (const auto& [signature, format] : signatures) {
    if (!head.starts_with(signature)) continue;
    throw DataError(fmt::format("{} is {}, which graphynx cannot read", file.name(), format),
                    "save it as CSV, JSON, Parquet, Arrow IPC or .npy");
  }
}

std::optional<FileFormat> signed_format(std::string_view head) {
  if (head.starts_with("PAR1\x15")) return FileFormat::parquet;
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

FileFormat detect_format(SourceFile& file, const ReadOptions& options) {
  ByteStream stream(File::open(file.path));
  std::string head;
  stream.append_to(head, head_bytes);
  file.is_compressed = stream.is_compressed();
  std::error_code error;
  if (file.path == "-" || !std::filesystem::is_regular_file(file.path, error)) {
    stream.unread(head);
    file.pipe = std::make_shared<Pipe>(std::move(stream));
  } else {
    file.stored_bytes = std::filesystem::file_size(file.path, error);
    file.changed_at = std::filesystem::last_write_time(file.path, error);
  }

  std::optional<FileFormat> format = options.format ? options.format : signed_format(head);
  if (!format && options.delimiter) return FileFormat::csv;
  if (!format) {
    refuse_other_formats(file, head);
    format = looks_like_json(head) ? FileFormat::json : format_named_by(file.path).value_or(FileFormat::csv);
  }
  return format == FileFormat::jsonl ? FileFormat::json : *format;
}

}  // namespace graphynx
