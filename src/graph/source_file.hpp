#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "columns/cell_style.hpp"

// One file of a read step, and where its records and fields are.
namespace graphynx {

class Pipe;
class ReadableFile;
class StoredTable;

struct CsvDialect {
  // No UTF-8 has this byte.
  static constexpr char no_quote = '\xFF';

  char delimiter = ',';
  char quote = '"';
  // The line end that the fast paths look for. A carriage return before a line feed belongs to it.
  char newline = '\n';
  // These two are 0 for none.
  char escape = 0;
  char comment = 0;
  // Then a line that fits the table is a row, though it starts like a comment.
  bool is_comment_guessed = false;
  bool trims = false;
  // Where the writer may not have quoted at all, as in most TSV, the fields of a record. A line with that many is a
  // record whatever quotes it holds. Otherwise 0.
  u32 unquoted_fields = 0;
  std::size_t max_record_bytes = 0;
  std::optional<std::vector<std::string>> nulls = {};

  bool operator==(const CsvDialect&) const = default;
};

// How the records of a file map to the columns of its source. Files that are alike share one. Other formats use only
// its positions, its nulls and its limit.
struct CsvLayout {
  static constexpr u32 absent = ~u32{0};

  CsvDialect dialect = {};
  // The fields that are columns, those of a usual record, and the most that one may have. The rest must be empty.
  u32 named_fields = 0;
  u32 fields = 0;
  u32 most_fields = 0;
  bool pads_short_rows = false;
  bool keeps_empty_rows = false;
  // Comments stand above the table, so a line among the rows is more likely to be one.
  bool has_comments = false;
  // The lines above the rows, without their ends, that are no data if they come again.
  std::vector<std::string> repeatable_lines = {};
  // Such a line could as well be a value, so it stops the run.
  bool doubts_repeats = false;
  // The header's last row as it is written, to know it when it comes again.
  std::vector<std::string> header = {};
  // Its names in lower case and without blanks around them, if it has a word above numbers or dates. A line of these
  // is then no row, in any order.
  std::vector<std::string> folded_header = {};
  // The field of each column of the source.
  std::vector<u32> positions = {};

  bool operator==(const CsvLayout&) const = default;
};

// Where the records of a JSON file are, from `data_offset` on.
struct JsonLayout {
  enum class Framing : u8 { lines, values, array };

  Framing framing = Framing::lines;
  // How many objects are open around the array.
  u32 depth = 0;

  bool operator==(const JsonLayout&) const = default;
};

// What follows the last row of a CSV file: its total and its notes.
struct CsvFooter {
  u64 offset = ~u64{0};
  u64 lines = 0;
  // The first record, if it may be data after all. It is on the line that is `doubt_line` after the footer's start.
  std::string doubt = {};
  u64 doubt_line = 0;

  bool operator==(const CsvFooter&) const = default;
};

struct SourceFile {
  std::filesystem::path path;
  // The keys and values in the names of its folders.
  std::vector<std::pair<std::string, std::optional<std::string>>> folders = {};
  u64 stored_bytes = 0;
  bool is_compressed = false;
  // Empty for UTF-8. Offsets count the bytes of that.
  std::string encoding = {};
  // All that has been seen of it is ASCII, so it may yet turn out to be Windows-1252.
  bool is_encoding_open = false;
  std::shared_ptr<const CsvLayout> layout = {};
  // Where the first record after the header starts.
  u64 data_offset = 0;
  u64 data_line = 1;
  u64 lines_skipped_before_data = 0;
  u64 header_rows = 0;
  bool has_crlf = false;
  // Unset if it is only known once the file has been read to its end.
  std::optional<CsvFooter> footer = {};
  // Of the file when its head was read, to tell that it is still the same.
  u64 fingerprint = 0;
  // By column, what the names of its folders say. Any other column that it lacks is null.
  std::vector<std::pair<u32, std::string>> folder_values = {};
  // Set for an input that can be read only once.
  std::shared_ptr<Pipe> pipe = {};
  JsonLayout json = {};
  // For Parquet, Arrow and npy. They are read from the middle, so a pipe or a compressed file is copied first.
  std::shared_ptr<const StoredTable> stored = {};
  std::shared_ptr<const ReadableFile> copy = {};
  // The caller holds it, and the path is only a name.
  bool is_in_memory = false;
  // The row groups that filters rule out, in order.
  std::vector<u32> skipped_groups = {};
  // By column, how this file spells its values. Null if they are all spelt as their columns say.
  std::shared_ptr<const std::vector<CellStyle>> styles = {};
  // See `ReadStep::unshown_folder`.
  std::size_t unshown_bytes = 0;

  std::string name() const { return path == "-" ? "standard input" : path.string().substr(unshown_bytes); }
  // It cannot be read from the middle.
  bool is_streamed() const { return is_compressed || pipe || !encoding.empty(); }
};

}  // namespace graphynx
