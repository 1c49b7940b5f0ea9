#pragma once

#include <filesystem>
#include <graphynx/types.hpp>
#include <utility>

namespace graphynx {

/// `arrow` is Arrow IPC, which is also Feather. `json` is written as one array, and `jsonl` as an object on each line.
enum class FileFormat : std::uint8_t { csv, json, jsonl, parquet, arrow, npy };

enum class DateOrder : std::uint8_t { day_first = 1, month_first, year_first };

/// What to do where files that are read together have different columns. Their order never matters.
enum class ColumnPolicy : std::uint8_t {
  /// It is an error.
  same,
  /// Every column, with nulls where a file lacks it.
  all,
  /// Those that every file has.
  common,
};

/// How a CSV file spells its numbers and dates, by column.
struct Spelling {
  std::optional<char> delimiter = {};
  std::vector<std::pair<std::string, char>> decimal = {};
  std::vector<std::pair<std::string, DateOrder>> date_order = {};
  /// The columns that only happened to be all numbers. A code such as `02134` in one is a bad row, and is not 2134.
  std::vector<std::string> plain_numbers = {};
};

/// What is left unset is found from each file. docs/csv.md and docs/formats.md tell how.
struct ReadOptions {
  /// A declared type is checked in every row, whether or not the column is used.
  std::vector<std::pair<std::string, DType>> types = {};
  /// Where bad rows go. Without it, the first one stops the run.
  std::filesystem::path rejects = {};
  std::optional<char> delimiter = {};
  /// Cells that are null in every column. They replace the defaults, which hold outside text columns only.
  std::optional<std::vector<std::string>> nulls = {};
  /// A quote that stays open for longer than this makes its line a bad row.
  std::size_t max_record_bytes = std::size_t{16} << 20;
  /// Reads every column without a declared type as text, in place of inferring its type.
  bool all_text = false;

  /// A name that iconv knows, such as "windows-1251".
  std::optional<std::string> encoding = {};
  /// For these three, '\0' is none. A doubled quote always stands for one.
  std::optional<char> quote = {};
  std::optional<char> escape = {};
  std::optional<char> comment = {};
  /// Blanks around a delimiter are not data. With a space for the delimiter, any run of blanks is one.
  std::optional<bool> trim = {};
  /// Lines above the table.
  std::optional<std::size_t> skip = {};
  /// The rows of the header, which are joined by a space. It may be 0.
  std::optional<std::size_t> header = {};
  /// For the columns in their order, in place of the header's.
  std::vector<std::string> names = {};
  /// Whether a record may end in empty fields that are no columns.
  std::optional<bool> trailing_delimiter = {};
  /// A record with too few fields gets nulls, and is no bad row.
  bool pad_short_rows = false;
  /// A line of just the right number of delimiters is a row of nulls, and is not skipped.
  bool keep_empty_rows = false;

  /// By column, where "*" stands for all others: '.' or ','. The other mark may then set thousands apart.
  std::vector<std::pair<std::string, char>> decimal = {};
  std::vector<std::pair<std::string, DateOrder>> date_order = {};

  ColumnPolicy columns = ColumnPolicy::same;
  /// Whether folders named `key=value` are columns. Unless given, those that a pattern or a folder led to are.
  std::optional<bool> folder_columns = {};

  std::optional<FileFormat> format = {};
  /// In JSON, the dotted name of the array that holds the rows. "." takes the file's own objects for rows.
  std::optional<std::string> records = {};
  /// The table has just these columns, in this order, whatever else the files hold. Each must be there, and of its
  /// type and width, only if it is used. A fit sets this.
  Schema fixed = {};
  /// The file that some of these options came from, which no output may replace.
  std::filesystem::path schema_file = {};
  /// How the training data of a fit was spelt. A file that cannot tell for itself follows this, if it has that
  /// delimiter.
  std::optional<Spelling> fitted_spelling = {};
  /// For a last row that may or may not be the total of the others. If unset, a doubt stops the run. With `true`, even
  /// a plain total is a row.
  std::optional<bool> keep_total_row = {};
  /// The same for a line that repeats the header.
  std::optional<bool> keep_repeated_header = {};
};

/// What becomes of the partitions of earlier runs that a partitioned write does not write again.
enum class ExistingPartitions : std::uint8_t {
  /// Their files of this write's name are deleted.
  replace,
  keep,
};

struct WriteOptions {
  /// A tab if the path ends in `.tsv`, and otherwise a comma, unless given.
  std::optional<char> delimiter = {};
  bool header = true;
  /// Puts a `'` before text that a spreadsheet would run as a formula, and starts the file with a byte order mark.
  bool spreadsheet = false;
  /// `out/sales.csv` becomes `out/year=2024/sales.csv`, and so on. A path with no extension is a folder of `data.csv`.
  std::vector<std::string> partition_by = {};
  /// That of the path's extension, unless given.
  std::optional<FileFormat> format = {};
  /// Inside Parquet: "zstd" unless given, "snappy", "gzip", "lz4" or "none". Inside Arrow: "none", "zstd" or "lz4".
  std::optional<std::string> compression = {};
  /// Unless it is given, finding such a partition stops the run before it replaces anything.
  std::optional<ExistingPartitions> existing = {};
};

}  // namespace graphynx
