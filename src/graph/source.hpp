#pragma once

#include <filesystem>
#include <graphynx/file_options.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "core/spelling.hpp"

namespace graphynx {

class File;
class Pipe;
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
  // The header's last row as it is written, to know it when it comes again.
  std::vector<std::string> header = {};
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
  // By column, what the names of its folders say. Any other column that it lacks is null.
  std::vector<std::pair<u32, std::string>> folder_values = {};
  // Set for an input that can be read only once.
  std::shared_ptr<Pipe> pipe = {};
  JsonLayout json = {};
  // For Parquet, Arrow and npy. They are read from the middle, so a pipe or a compressed file is copied first.
  std::shared_ptr<const StoredTable> stored = {};
  std::shared_ptr<const File> copy = {};
  // The caller holds it, and the path is only a name.
  bool is_in_memory = false;
  std::filesystem::file_time_type changed_at = {};
  // The row groups that filters rule out, in order.
  std::vector<u32> skipped_groups = {};
  // See `ReadStep::unshown_folder`.
  std::size_t unshown_bytes = 0;

  std::string name() const { return path == "-" ? "standard input" : path.string().substr(unshown_bytes); }
  // It cannot be read from the middle.
  bool is_streamed() const { return is_compressed || pipe || !encoding.empty(); }
};

// How a column spells numbers: with a decimal point alone, with commas for thousands too, or the other way round.
enum class Marks : u8 { plain, point, comma };

struct CellStyle {
  Marks marks = Marks::plain;
  // A GX_ORDER code, which is a DateOrder or 0.
  u8 order = 0;
  // The user gave it, or cells that fit nothing else did.
  bool is_sure = false;

  bool operator==(const CellStyle&) const = default;
};

// For a column whose type a user gives. Throws PipelineError.
void require_column_type(const std::string& name, const TensorType& type);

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
  CellStyle style = {};
  // The user's choices, which hold whatever the cells say.
  std::optional<Marks> given_marks = {};
  u8 given_order = 0;
  // Some of its cells are numbers only with marks for thousands.
  bool has_thousands = false;
  // Its cells can be read in two ways, and it was not told which. More rows may tell.
  bool is_ambiguous = false;
  // What the user should know, if the column is used.
  std::string note = {};
  // It has the type that its files store, so it needs no check unless it is used.
  bool is_stored = false;
  // More than 1 for a tensor.
  std::size_t width = 1;
  // Why it cannot be read, which matters only if it is used.
  std::string refusal = {};
  // Its type is from `ReadOptions::fixed` alone, or the files lack it.
  bool is_fixed = false;
  // Its width is from there, and not from its files.
  bool is_width_fixed = false;

  TensorType column_type() const;
  // Whether it is read even if it is not used.
  bool is_checked() const { return latitude == Latitude::declared && !is_stored && !is_fixed && type != DType::text; }
};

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
