#pragma once

#include <filesystem>
#include <graphynx/file_options.hpp>
#include <vector>

#include "graph/source_column.hpp"
#include "graph/source_file.hpp"

namespace graphynx {

// What a read step reads.
struct Source {
  std::vector<SourceFile> files;
  std::vector<SourceColumn> columns;
  std::filesystem::path rejects;
  std::size_t typical_record_bytes = 0;
  // The guessed types come from every row, not from a sample.
  bool is_settled = false;
  // The guesses that a user would want to check.
  std::vector<std::string> notes;
  FileFormat format = FileFormat::csv;
  // JSON needs them again when it finds more columns.
  ReadOptions options = {};
  // The work that filters save.
  std::vector<std::string> remarks = {};

  const CellStyle& style_of(const SourceFile& file, u32 column) const {
    return file.styles ? (*file.styles)[column] : columns[column].style;
  }
  // The host turns it into columns. CSV reaches a device as bytes.
  bool is_decoded() const { return format != FileFormat::csv; }
  bool is_json() const { return format == FileFormat::json || format == FileFormat::jsonl; }
  bool can_reread() const;
  u64 stored_bytes() const;
};

// Some of the files of a source, or some row groups of one.
struct FileRange {
  u32 first = 0;
  u32 end = ~u32{0};
  u32 first_group = 0;
  u32 end_group = ~u32{0};

  u32 end_in(const Source& source) const { return end < source.files.size() ? end : source.files.size(); }
};

}  // namespace graphynx
