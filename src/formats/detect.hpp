#pragma once

#include "graph/source.hpp"

namespace graphynx {

// By the extension, or the one before `.gz` or `.zst`.
std::optional<FileFormat> format_named_by(const std::filesystem::path& path);
// For people: "Arrow IPC".
std::string_view format_title(FileFormat format);

struct DetectedFormat {
  FileFormat format;
  // It holds nothing but blanks or a byte order mark, so only its name speaks for that format.
  bool is_empty;
};

// By a file's first bytes, and failing that its name. Fills in its size, compression and pipe. Throws DataError for a
// format that we lack.
DetectedFormat detect_format(SourceFile& file, const ReadOptions& options);

}  // namespace graphynx
