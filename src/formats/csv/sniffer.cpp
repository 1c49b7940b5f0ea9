#include "formats/csv/sniffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "core/portable.hpp"
#include "core/strings.hpp"
#include "core/utf8.hpp"
#include "formats/csv/framer.hpp"
#include "formats/csv/inference.hpp"
#include "formats/streams.hpp"

namespace graphynx::csv {
namespace {

namespace fs = std::filesystem;
using Status = Record::Status;

constexpr std::size_t sample_bytes = std::size_t{256} << 10;
// A pipe gets no second chance.
constexpr std::size_t piped_sample_bytes = std::size_t{16} << 20;
constexpr std::size_t least_sample_rows = 100;

[[noreturn]] void refuse_missing(const fs::path& path) {
  std::error_code error;
  std::vector<std::string> neighbours;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
    neighbours.push_back(entry.path().filename());
  std::string hint = suggest(path.filename().string(), neighbours, "files");
  if (!hint.starts_with("did you mean")) {
    hint = "check the path: in a pipeline file it is relative to that file, and in --set to the working directory";
  }
  throw PipelineError("there is no file " + path.string(), hint);
}

std::vector<fs::path> find_files(const std::vector<fs::path>& patterns) {
  std::vector<fs::path> files;
  for (const fs::path& pattern : patterns) {
    std::error_code error;
    const bool is_literal = pattern == "-" || fs::exists(pattern, error);
    const std::vector<fs::path> matches = is_literal ? std::vector{pattern} : match_files(pattern);
    if (matches.empty()) refuse_missing(pattern);
    for (const fs::path& path : matches) {
      if (fs::is_directory(path, error)) {
        throw PipelineError(path.string() + " is a folder", "name its files, such as " + (path / "*.csv").string());
      }
      files.push_back(path);
    }
  }
  if (files.empty()) throw PipelineError("it names no file");
  return files;
}

void refuse_other_formats(const SourceFile& file, std::string_view head) {
  using namespace std::string_view_literals;
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"\xFF\xFE", "UTF-16"},
      {"\xFE\xFF", "UTF-16"},
      {"PK\x03\x04", "a zip archive or an Excel workbook"},
      {"PAR1\x15", "Parquet"},
      {"ARROW1\0"sv, "Arrow IPC"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook"},
      {"\xFD"
       "7zXZ",
       "xz"},
      {"BZh91AY", "bzip2"},
      {"\x93NUMPY", "a NumPy array"},
  };
  for (const auto& [signature, format] : signatures) {
    if (!head.starts_with(signature)) continue;
    throw DataError(fmt::format("{} is {}, which graphynx cannot read", file.name(), format),
                    "save it as CSV in UTF-8, plain, gzip or zstd");
  }
}

// The first bytes of a file, which grow on demand.
class Head {
 public:
  explicit Head(SourceFile& file) : file_(file), stream_(File::open(file.path)) {
    std::error_code error;
    is_pipe_ = file.path == "-" || !fs::is_regular_file(file.path, error);
    file.stored_bytes = is_pipe_ ? 0 : fs::file_size(file.path, error);
    file.is_compressed = stream_.is_compressed();
    is_all_ = !stream_.append_to(bytes_, is_pipe_ ? piped_sample_bytes : sample_bytes);
    refuse_other_formats(file, bytes_);
    if (bytes_.starts_with("\xEF\xBB\xBF")) at_ = 3;
  }

  std::string_view rest() const { return std::string_view(bytes_).substr(at_); }
  std::size_t position() const { return at_; }
  bool is_used_up() const { return is_all_ && at_ == bytes_.size(); }

  // Empty at the end of the file, or of the sample unless it `may_grow`.
  std::optional<Status> next(const CsvDialect& dialect, std::vector<Cell>& cells, bool may_grow) {
    while (!is_used_up()) {
      const Record record = scan_record(rest(), is_all_, dialect, &cells);
      if (record.status == Status::too_long) refuse_long_record(file_, line_, dialect);
      if (record.status != Status::incomplete) {
        line_ += count_byte(rest().substr(0, record.size), dialect.newline);
        at_ += record.size;
        return record.status;
      }
      if (!may_grow) break;
      is_all_ = !stream_.append_to(bytes_, bytes_.size());
    }
    return {};
  }

  std::vector<std::string> read_header(const CsvDialect& dialect) {
    std::vector<Cell> cells;
    for (;; ++file_.blank_lines_before_data) {
      const std::optional<Status> status = next(dialect, cells, true);
      if (!status) throw DataError(file_.name() + " is empty", "a CSV file needs at least a header line");
      if (status == Status::unclosed_quote) {
        throw DataError(file_.name() + ": a quote in the header is not closed properly",
                        "close it, or give the right `delimiter`");
      }
      if (!is_blank(cells)) break;
    }
    file_.data_offset = at_;
    file_.data_line = line_;
    Arena arena;
    std::vector<std::string> names;
    for (const Cell& cell : cells) {
      const std::string& name = names.emplace_back(strip_blanks(text_of(cell, dialect.quote, arena)));
      if (!is_utf8(name) || name.find('\0') != std::string::npos) {
        throw DataError(fmt::format("{}: the header {} is not UTF-8 text", file_.name(), quote(name)),
                        "save the file as CSV in UTF-8");
      }
    }
    return names;
  }

  void keep_for_the_run() && {
    if (!is_pipe_) return;
    stream_.unread(std::move(bytes_));
    file_.pipe = std::make_shared<Pipe>(std::move(stream_));
  }

 private:
  SourceFile& file_;
  ByteStream stream_;
  std::string bytes_;
  std::size_t at_ = 0;
  u64 line_ = 1;
  bool is_all_ = false;
  bool is_pipe_ = false;
};

// How many of the first records have as many fields as the header, and how many fields that is.
std::pair<std::size_t, std::size_t> regularity(std::string_view bytes, const CsvDialect& dialect) {
  std::vector<Cell> cells;
  std::size_t fields = 0;
  std::size_t agreeing = 0;
  for (int records = 0; records < 50 && !bytes.empty(); ++records) {
    const Record record = scan_record(bytes, true, dialect, &cells);
    if (record.size == 0) break;
    bytes.remove_prefix(record.size);
    if (record.status == Status::complete && is_blank(cells)) continue;
    const std::size_t count = record.status == Status::complete ? cells.size() : 1;
    if (fields == 0) fields = count;
    agreeing += count == fields ? 1 : 0;
  }
  return {fields > 1 ? agreeing : 0, fields};
}

CsvDialect detect_dialect(std::string_view head, const ReadOptions& options) {
  CsvDialect dialect{.max_record_bytes = options.max_record_bytes, .nulls = options.nulls};
  if (options.max_record_bytes < 256 || options.max_record_bytes > GX_MAX_TEXT_SIZE) {
    throw PipelineError("`max_record_bytes` must be at least 256 and under 256 MiB");
  }
  if (count_byte(head, '\r') > 8 * count_byte(head, '\n')) dialect.newline = '\r';
  if (options.delimiter) {
    dialect.delimiter = *options.delimiter;
    if (static_cast<signed char>(dialect.delimiter) > 0 &&
        std::string_view("\"\r\n").find(dialect.delimiter) == std::string_view::npos)
      return dialect;
    throw PipelineError(quote({&dialect.delimiter, 1}) + " cannot be a delimiter",
                        "use an ASCII character other than a quote or a line end");
  }
  for (const char delimiter : {';', '\t', '|'}) {
    CsvDialect trial = dialect;
    trial.delimiter = delimiter;
    if (regularity(head, trial) > regularity(head, dialect)) dialect = trial;
  }
  return dialect;
}

std::vector<SourceColumn> declare_columns(const std::vector<std::string>& header, const ReadOptions& options) {
  std::vector<std::string> names;
  std::set<std::string> taken(header.begin(), header.end());
  std::set<std::string> seen{""};
  for (const std::string& written : header) {
    const std::string stem = written.empty() ? fmt::format("column{}", names.size()) : written;
    std::string name = stem;
    if (!seen.insert(written).second) {
      for (int copy = 1; !taken.insert(name).second; ++copy) name = fmt::format("{}_{}", stem, copy);
    }
    names.push_back(std::move(name));
  }
  std::vector<SourceColumn> columns;
  columns.reserve(names.size());
  for (const std::string& name : names)
    columns.push_back({name, DType::text, options.all_text ? Latitude::declared : Latitude::guessed});
  for (const auto& [name, type] : options.types) {
    const auto found = std::ranges::find(columns, name, &SourceColumn::name);
    if (found == columns.end())
      throw PipelineError("`types` names " + quote(name) + ", but the file has no such column",
                          suggest(name, names, "columns"));
    if (type == DType::custom) throw PipelineError("CSV cannot hold the custom type " + type.name());
    *found = {name, type, Latitude::declared};
  }
  return columns;
}

}  // namespace

Source sniff(const ReadStep& step) {
  Source source;
  source.rejects = step.options.rejects;
  for (const fs::path& path : find_files(step.paths)) source.files.push_back({path});

  std::vector<std::string> header;
  std::optional<TypeCensus> census;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  source.is_settled = true;
  for (SourceFile& file : source.files) {
    Head head(file);
    if (!census) {
      source.dialect = detect_dialect(head.rest(), step.options);
      header = head.read_header(source.dialect);
      source.columns = declare_columns(header, step.options);
      census.emplace(source);
    } else if (const std::vector<std::string> other = head.read_header(source.dialect); other != header) {
      throw DataError(fmt::format("{} has the header {}, but {} has {}", file.name(), quote(join(other, ",")),
                                  source.files[0].name(), quote(join(header, ","))),
                      "files that are read together need the same columns in the same order");
    }
    if (bytes < sample_bytes / 2 || rows < least_sample_rows) {
      const std::size_t start = head.position();
      std::vector<Cell> cells;
      for (; const std::optional<Status> status = head.next(source.dialect, cells, rows < least_sample_rows); ++rows) {
        if (status == Status::complete) census->add_record(cells);
      }
      bytes += head.position() - start;
    }
    source.is_settled = source.is_settled && head.is_used_up();
    std::move(head).keep_for_the_run();
  }
  source.columns = census->columns();
  source.typical_record_bytes = bytes / std::max<std::size_t>(rows, 1);
  return source;
}

}  // namespace graphynx::csv
