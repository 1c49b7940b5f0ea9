#include "formats/csv/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "columns/cells.hpp"
#include "formats/csv/pinning.hpp"
#include "formats/csv/repeated_header.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t none = std::string_view::npos;

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

class Scanner {
 public:
  // Looking no further than the limit keeps the answer the same however much is at hand.
  Scanner(std::string_view bytes, bool at_end_of_file, const CsvDialect& dialect, char quote)
      : dialect_(dialect),
        quote_(quote),
        bytes_(bytes.substr(0, dialect.max_record_bytes)),
        is_all_(at_end_of_file && bytes.size() == bytes_.size()),
        may_grow_(!at_end_of_file && bytes.size() == bytes_.size()),
        has_runs_(has_runs_of_blanks(dialect)) {}

  Record scan(std::vector<Cell>* cells) const {
    if (dialect_.comment != 0 && !dialect_.is_comment_guessed && bytes_.starts_with(dialect_.comment))
      return ending_at(complete, bytes_.find_first_of("\r\n"));
    for (std::size_t start = 0;;) {
      start = after_padding(start);
      std::size_t end = 0;
      Cell cell;
      if (start < bytes_.size() && bytes_[start] == quote_) {
        const std::size_t close = find_closing_quote(start);
        end = close == none ? bytes_.size() : after_padding(close + 1);
        if (end == bytes_.size() && may_grow_) return {incomplete};
        const bool closes = end == bytes_.size() ? close != none && is_all_
                                                 : is_line_end(bytes_[end]) || bytes_[end] == dialect_.delimiter ||
                                                       (has_runs_ && end > close + 1);
        if (!closes) return ending_at(unclosed_quote, bytes_.find_first_of("\r\n", start));
        cell = {bytes_.substr(start + 1, close - start - 1), true};
      } else {
        end = find_field_end(start);
        cell.content = bytes_.substr(start, end - start);
        if (dialect_.trims) cell.content = as_view(gx_strip_blanks(as_text(cell.content)));
        end = after_padding(end);
      }
      if (cells != nullptr) cells->push_back(cell);
      if (end == bytes_.size() || is_line_end(bytes_[end])) return ending_at(complete, end);
      start = has_runs_ ? end : end + 1;
    }
  }

 private:
  using enum Record::Status;

  // Some programs write CR CR LF on Windows.
  Record ending_at(Record::Status status, std::size_t line_end) const {
    if (line_end < bytes_.size() && (bytes_[line_end] == '\n' || dialect_.newline == '\r'))
      return {status, line_end + 1};
    const std::string_view rest = bytes_.substr(std::min(line_end, bytes_.size()), 3);
    for (const std::string_view whole : {"\r\n", "\r\r\n"}) {
      if (rest.starts_with(whole)) return {status, line_end + whole.size()};
      if (whole.starts_with(rest) && !is_all_) return {may_grow_ ? incomplete : too_long};
    }
    return {status, rest.empty() ? bytes_.size() : line_end + 1};
  }

  std::size_t after_padding(std::size_t at) const {
    while (dialect_.trims && at < bytes_.size() &&
           (bytes_[at] == ' ' || (bytes_[at] == '\t' && dialect_.delimiter != '\t')))
      ++at;
    return at;
  }

  // The first quote after `at` that is neither doubled nor escaped.
  std::size_t find_closing_quote(std::size_t at) const {
    const char marks[] = {quote_, dialect_.escape};
    for (++at;; at += 2) {
      at = dialect_.escape == 0 ? bytes_.find(quote_, at) : bytes_.find_first_of(marks, at, 2);
      if (at == none || (bytes_[at] == quote_ && (at + 1 == bytes_.size() || bytes_[at + 1] != quote_))) return at;
    }
  }

  std::size_t find_field_end(std::size_t at) const {
    const char delimiter = dialect_.delimiter;
    for (; dialect_.escape == 0 && !has_runs_ && at + sizeof(u64) <= bytes_.size(); at += sizeof(u64)) {
      const auto word = load_unaligned<u64>(&bytes_[at]);
      const u64 ends =
          gx_bytes_equal(word, static_cast<u8>(delimiter)) | gx_bytes_equal(word, '\n') | gx_bytes_equal(word, '\r');
      if (ends != 0) return at + std::countr_zero(ends) / 8;
    }
    for (; at < bytes_.size() && bytes_[at] != delimiter && !is_line_end(bytes_[at]) &&
           !(has_runs_ && bytes_[at] == '\t');
         ++at) {
      if (dialect_.escape != 0 && bytes_[at] == dialect_.escape && at + 1 < bytes_.size() &&
          !is_line_end(bytes_[at + 1]))
        ++at;
    }
    return at;
  }

  const CsvDialect& dialect_;
  char quote_;
  std::string_view bytes_;
  bool is_all_;
  bool may_grow_;
  bool has_runs_;
};

bool is_blank(const Cell& cell) { return !cell.is_quoted && gx_strip_blanks(as_text(cell.content)).n == 0; }
bool is_empty(const Cell& cell) { return gx_strip_blanks(as_text(cell.content)).n == 0; }

// The record starts with the mark. It may as well be a damaged row such as `#1 hits, remastered,30`.
bool is_plain_comment(std::string_view record, bool fits, const CsvLayout& layout) {
  const std::string_view line = record.substr(0, record.find_first_of("\r\n")).substr(1);
  const std::size_t word = line.find_first_not_of("# ");
  if (fits && (!layout.has_comments || word == 0 || word == none)) return false;
  if (word == none) return true;
  const bool is_set_off = word != 0;
  if (layout.has_comments && is_set_off && !fits) return true;
  if (gx_digit_at(as_text(line), word) || (!is_set_off && !layout.has_comments)) return false;
  const char delimiter = layout.dialect.delimiter;
  // In prose, a space follows a comma.
  const bool may_be_prose = !layout.dialect.trims && delimiter != '\t';
  for (std::size_t at = 0; delimiter != ' ' && (at = line.find(delimiter, at)) < line.find_last_not_of(delimiter);) {
    if (!may_be_prose || !line.substr(++at).starts_with(' ')) return false;
  }
  return true;
}

bool is_repeated_line(std::string_view record, const CsvLayout& layout) {
  if (record.starts_with(byte_order_mark)) record.remove_prefix(byte_order_mark.size());
  return std::ranges::any_of(layout.repeatable_lines, [&](const std::string& line) {
    return record.starts_with(line) && (record.size() == line.size() || is_line_end(record[line.size()]));
  });
}

// Where quoting is in doubt: it does not give a whole record, or its cells would swallow lines that are whole records.
bool reads_better_unquoted(std::string_view text, bool is_unclosed, std::span<const Cell> cells,
                           const CsvDialect& dialect) {
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  if (is_unclosed || cells.size() != dialect.unquoted_fields)
    return are_lines_of(first_line, dialect.unquoted_fields, dialect.delimiter);
  return first_line.size() != without_line_end(text).size() &&
         are_lines_of(text, dialect.unquoted_fields, dialect.delimiter) &&
         !std::ranges::all_of(cells, [](const Cell& cell) { return cell.is_quoted || cell.content.empty(); });
}

Verdict judge_fields(std::vector<Cell>& cells, const CsvLayout& layout) {
  const bool is_usual = cells.size() == layout.fields;
  if (!is_usual || (layout.fields > 1 && !layout.keeps_empty_rows)) {
    // The fast paths see blanks between the usual number of delimiters as cells.
    const auto is_nothing = [&](const Cell& cell) { return is_blank(cell) && (!is_usual || cell.content.empty()); };
    // Files that DOS has written end in a control Z.
    if (std::ranges::all_of(cells, is_nothing) || (cells.size() == 1 && cells[0].content == "\x1A"))
      return Verdict::skipped;
  }
  // Where records end in a delimiter, one that has lost a field in the middle would otherwise pass.
  if (cells.size() < layout.named_fields || (cells.size() < layout.fields && is_blank(cells.back()))) {
    if (!layout.pads_short_rows) return Verdict::too_few_fields;
    cells.resize(std::max<std::size_t>(cells.size(), layout.named_fields));
  }
  const bool has_more = !std::all_of(cells.begin() + layout.named_fields, cells.end(), is_empty);
  return has_more || cells.size() > layout.most_fields ? Verdict::too_many_fields : Verdict::row;
}

}  // namespace

Record scan_record(std::string_view bytes, bool at_end_of_file, const CsvDialect& dialect, std::vector<Cell>* cells) {
  if (cells != nullptr) cells->clear();
  const Scanner scanner(bytes, at_end_of_file, dialect, dialect.quote);
  if (dialect.unquoted_fields == 0) return scanner.scan(cells);
  std::vector<Cell> own_cells;
  if (cells == nullptr) cells = &own_cells;
  const Record record = scanner.scan(cells);
  const bool is_unclosed = record.status == Record::Status::unclosed_quote;
  if (record.size == 0 || (!is_unclosed && std::ranges::none_of(*cells, &Cell::is_quoted)) ||
      !reads_better_unquoted(bytes.substr(0, record.size), is_unclosed, *cells, dialect))
    return record;
  cells->clear();
  return Scanner(bytes, at_end_of_file, dialect, CsvDialect::no_quote).scan(cells);
}

bool are_lines_of(std::string_view text, u32 fields, char delimiter) {
  std::size_t lines = 0;
  std::size_t whole = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of("\r\n", at)) != none && (whole != 0 || lines == 0); ++lines) {
    const std::string_view line = text.substr(at, text.find_first_of("\r\n", at) - at);
    whole += std::ranges::count(line, delimiter) + 1 == fields ? 1 : 0;
    at += line.size();
  }
  return 2 * whole > lines;
}

std::string empty_row(u32 fields, char delimiter) { return std::string(fields - 1, delimiter); }

std::string_view without_line_end(std::string_view record) {
  if (record.ends_with('\n')) record.remove_suffix(1);
  while (record.ends_with('\r')) record.remove_suffix(1);
  return record;
}

Verdict judge_record(std::string_view record, bool is_unclosed, std::vector<Cell>& cells, const CsvLayout& layout) {
  const bool looks_like_comment = layout.dialect.comment != 0 && record.starts_with(layout.dialect.comment);
  if (looks_like_comment && (!layout.dialect.is_comment_guessed ||
                             is_plain_comment(record, !is_unclosed && cells.size() == layout.fields, layout)))
    return Verdict::skipped;
  if (is_repeated_line(record, layout)) return Verdict::skipped;
  if (is_unclosed) return Verdict::unclosed_quote;
  const Verdict verdict = judge_fields(cells, layout);
  if (verdict == Verdict::row && respells_header(cells, layout)) return Verdict::skipped;
  return verdict == Verdict::skipped && is_pinned_row_of_nulls(record, layout) ? Verdict::row : verdict;
}

Cell cell_of(const SourceFile& file, u32 column, std::span<const Cell> cells) {
  if (const u32 position = file.layout->positions[column]; position != CsvLayout::absent) return cells[position];
  const auto found = std::ranges::find(file.folder_values, column, &std::pair<u32, std::string>::first);
  return found != file.folder_values.end() ? Cell{found->second, true, true} : Cell{};
}

// A backslash before anything but a quote, a delimiter or itself is data, as in `C:\data`.
std::string_view text_of(const Cell& cell, const CsvDialect& dialect, Arena& arena) {
  const std::string_view from = cell.content;
  const bool has_quotes = cell.is_quoted && from.find(dialect.quote) != none;
  // Text must have padding after it, which a folder's name lacks.
  if (!cell.is_literal && (!has_quotes && (dialect.escape == 0 || from.find(dialect.escape) == none))) return from;
  const std::string escaped{dialect.quote, dialect.escape, dialect.delimiter};
  char* const text = arena.allocate(from.size());
  std::size_t size = 0;
  for (std::size_t at = 0; at < from.size(); ++at) {
    const bool is_escape = dialect.escape != 0 && from[at] == dialect.escape;
    if (!cell.is_literal && at + 1 < from.size() &&
        (is_escape ? escaped.find(from[at + 1]) != none : cell.is_quoted && from[at] == dialect.quote))
      ++at;
    text[size++] = from[at];
  }
  return {text, size};
}

bool is_null(const Cell& cell, bool in_text_column, const CsvDialect& dialect) {
  const std::string_view bare = in_text_column ? cell.content : without_padding(cell.content);
  if (bare.empty()) return !in_text_column || !cell.is_quoted;
  if (dialect.nulls) return std::ranges::find(*dialect.nulls, bare) != dialect.nulls->end();
  return !in_text_column && gx_spells_null(as_text(bare));
}

void refuse_long_record(const SourceFile& file, u64 line, const CsvDialect& dialect) {
  throw DataError(
      fmt::format("{}:{}: this record is longer than {} bytes", file.name(), line, dialect.max_record_bytes),
      "if the file is CSV, raise `max_record_bytes` in the read step");
}

}  // namespace graphynx::csv
