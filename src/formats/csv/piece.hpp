#pragma once

#include <exception>
#include <graphynx/backend.hpp>
#include <map>
#include <span>

#include "formats/csv/framer.hpp"

namespace graphynx::detail {

// Whole records of one file, as raw bytes, for a back end to parse.
struct CsvPiece {
  const Source* source = nullptr;
  const SourceFile* file = nullptr;
  // Ends with a line end, and has `csv::padding` around it.
  std::span<char> bytes = {};
  u32 rows = 0;
  u64 first_line = 0;
  // The origin of a row is this plus its offset in `bytes`.
  u64 first_origin = 0;
  std::vector<csv::OddRecord> odd = {};
  std::vector<csv::LineMark> line_marks = {};
  bool may_have_non_ascii = false;
  // If so, text that is not ASCII must take the slow path.
  bool has_bad_utf8 = false;
  // The runtime will judge `bad_cells` for the whole input, so however many they are, they do not end the run.
  bool defers_doubts = false;
  // For the progress bar.
  u64 stored_bytes = 0;

  // The lines after the last row, if it is the last piece of its file.
  u64 footer_lines = 0;
  // Set if the file cannot be read past these records.
  std::exception_ptr failure = {};

  // What the careful reader has found.
  std::vector<BadRow> bad_rows = {};
  std::map<const SourceColumn*, u64> bad_cells = {};
  u64 slow_rows = 0;
  u64 lines_skipped = 0;

  const CsvDialect& dialect() const { return file->layout->dialect; }
  std::string_view text() const { return {bytes.data(), bytes.size()}; }
  // The record that starts at `offset`, with its line end.
  std::string_view record_at(u32 offset) const;
  const csv::OddRecord* odd_record_at(u32 offset) const;
  // The last mark at or before an offset.
  csv::LineMark mark_before(u32 offset) const;
  u64 line_at(u32 offset) const;
};

}  // namespace graphynx::detail

namespace graphynx::csv {

using Piece = detail::CsvPiece;

// While it lives, these records hold no quotes, and a newline only at their end, so quote parity finds every row around
// them.
class OddRecordsHidden {
 public:
  OddRecordsHidden(Piece& piece, std::span<const OddRecord> records);
  OddRecordsHidden(const OddRecordsHidden&) = delete;
  OddRecordsHidden& operator=(const OddRecordsHidden&) = delete;
  ~OddRecordsHidden();

 private:
  std::vector<std::span<char>> hidden_;
  std::string originals_;
};

}  // namespace graphynx::csv
