#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "core/spelling.hpp"

namespace graphynx {

class Pipe;

struct CsvDialect {
  char delimiter = ',';
  char quote = '"';
  // A carriage return before it belongs to the line end.
  char newline = '\n';
  std::size_t max_record_bytes = 0;
  std::optional<std::vector<std::string>> nulls = {};

  bool operator==(const CsvDialect&) const = default;
};

struct SourceFile {
  std::filesystem::path path;
  u64 stored_bytes = 0;
  bool is_compressed = false;
  // Where the first record after the header starts.
  u64 data_offset = 0;
  u64 data_line = 1;
  u64 blank_lines_before_data = 0;
  // Set for an input that can be read only once.
  std::shared_ptr<Pipe> pipe = {};

  std::string name() const { return path == "-" ? "standard input" : path.string(); }
};

struct SourceColumn {
  std::string name;
  DType type;
  Latitude latitude = Latitude::guessed;
  // The types it may take instead, if the graph cannot use it as `type`. Cells that do not fit are then bad rows.
  std::vector<DType> alternatives = {};
  // It is text only for the sake of a few cells.
  bool is_dirty = false;
  // The share of the sample's rows that had a value in it.
  double filled_share = 1;
};

// What a read step reads.
struct Source {
  std::vector<SourceFile> files;
  CsvDialect dialect;
  std::vector<SourceColumn> columns;
  std::filesystem::path rejects;
  std::size_t typical_record_bytes = 0;
  // The guessed types come from every row, not from a sample.
  bool is_settled = false;

  bool can_reread() const;
  u64 stored_bytes() const;
};

}  // namespace graphynx
