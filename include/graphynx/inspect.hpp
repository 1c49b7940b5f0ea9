#pragma once

#include <graphynx/file_options.hpp>
#include <stop_token>

namespace graphynx {

struct ColumnProfile {
  std::string name;
  TensorType type;
  std::uint64_t nulls = 0;
  /// As they would be written. Unset if it has no value.
  std::optional<std::string> minimum = {};
  std::optional<std::string> maximum = {};
  /// Such as that it is text only for the sake of a few cells.
  std::string remark = {};
};

struct BadRecord {
  std::filesystem::path file;
  std::uint64_t line = 0;
  std::string reason = {};
};

struct Inspection {
  std::vector<std::filesystem::path> files;
  /// The options that were given, with what was found filled in: the format, for CSV the dialect of the first file,
  /// and every type that the files do not store.
  ReadOptions options;
  /// "LF", "CRLF" or "CR", as the header of a CSV file ends.
  std::string line_end;
  std::uint64_t rows = 0;
  std::uint64_t bad_rows = 0;
  std::uint64_t lines_skipped = 0;
  std::vector<ColumnProfile> columns;
  /// The first few.
  std::vector<BadRecord> bad_records;
  std::vector<std::string> notes;
};

/// Reads all of a file, a pattern or a folder on the CPU, and tells what is in it. Bad rows are counted, and are no
/// error.
GRAPHYNX_API Inspection inspect(const std::filesystem::path& path, const ReadOptions& options = {},
                                const std::stop_token& stop = {});

}  // namespace graphynx
