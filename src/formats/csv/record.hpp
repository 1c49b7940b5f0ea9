#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/arena.hpp"
#include "graph/source.hpp"

// The careful, scalar meaning of CSV. The fast paths handle what plainly agrees with it, and leave the rest to it.
namespace graphynx::csv {

inline constexpr std::string_view byte_order_mark = "\uFEFF";

// Many programs write such files with no quoting, since few cells hold the delimiter.
inline bool may_lack_quoting(char delimiter) { return delimiter == '\t' || delimiter == '|'; }

// Whether a run of blanks is one delimiter.
inline bool has_runs_of_blanks(const CsvDialect& dialect) { return dialect.trims && dialect.delimiter == ' '; }

struct Cell {
  // Without the enclosing quotes, but with inner ones still doubled or escaped.
  std::string_view content;
  bool is_quoted = false;
  // It is not from a record, so nothing in it is doubled or escaped.
  bool is_literal = false;

  // A cell of a record that is known to be well formed.
  static Cell of(std::string_view field, char quote) {
    const bool quoted = !field.empty() && field.front() == quote;
    return {quoted ? field.substr(1, field.size() - 2) : field, quoted};
  }
};

struct Record {
  enum class Status : u8 {
    complete,
    // More bytes are needed to tell.
    incomplete,
    // A quote does not close properly. The record ends with the line on which it opened.
    unclosed_quote,
    // A line goes on past the size limit.
    too_long,
  };

  Status status;
  // With its line end.
  std::size_t size = 0;
};

// Reads the record at the start of `bytes`. `cells` may be null.
Record scan_record(std::string_view bytes, bool at_end_of_file, const CsvDialect& dialect, std::vector<Cell>* cells);

std::string_view without_line_end(std::string_view record);

// Whether its first line, and most of its lines, have that many fields if quotes are data.
bool are_lines_of(std::string_view text, u32 fields, char delimiter);

// Delimiters alone, which are also what a spreadsheet saves for no row.
std::string empty_row(u32 fields, char delimiter);

enum class Verdict : u8 { row, skipped, unclosed_quote, too_few_fields, too_many_fields };
// What a record is to its table. A row then has a cell for each of the named fields.
Verdict judge_record(std::string_view record, bool is_unclosed, std::vector<Cell>& cells, const CsvLayout& layout);
// A row's cell for a column of the source. `cells` is not needed for one that the file lacks.
Cell cell_of(const SourceFile& file, u32 column, std::span<const Cell> cells = {});

std::string_view text_of(const Cell& cell, const CsvDialect& dialect, Arena& arena);
bool is_null(const Cell& cell, bool in_text_column, const CsvDialect& dialect);

[[noreturn]] void refuse_long_record(const SourceFile& file, u64 line, const CsvDialect& dialect);

}  // namespace graphynx::csv
