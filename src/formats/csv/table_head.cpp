#include "formats/csv/table_head.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "base/strings.hpp"
#include "base/utf8.hpp"
#include "columns/cells.hpp"
#include "formats/csv/dialect_guess.hpp"
#include "formats/csv/first_lines.hpp"
#include "formats/csv/footer.hpp"
#include "formats/csv/framer.hpp"
#include "formats/csv/pinning.hpp"
#include "formats/csv/repeated_header.hpp"
#include "formats/csv/subtotals.hpp"
#include "formats/csv/table_body.hpp"
#include "formats/csv/table_guess.hpp"
#include "formats/csv/writer.hpp"

namespace graphynx::csv {
namespace {

// A spreadsheet saves a merged cell in its first column. It names those after it that have a name below, up to the next
// cell of its own row or of one above.
void spread_merged_cells(std::vector<std::vector<std::string_view>>& rows) {
  std::set<std::size_t> borders;
  for (auto row = rows.begin(); rows.end() - row > 1; ++row) {
    const auto has_name_below = [&](std::size_t field) {
      return std::any_of(row + 1, rows.end(), [&](const auto& below) { return !below[field].empty(); });
    };
    std::string_view group;
    for (std::size_t field = 0; field < row->size(); ++field) {
      std::string_view& cell = (*row)[field];
      if (!cell.empty()) borders.insert(field);
      if (borders.contains(field)) group = cell;
      if (!has_name_below(field)) group = {};
      if (cell.empty()) cell = group;
    }
  }
}

class HeadReader {
 public:
  HeadReader(SourceFile& file, const ReadOptions& options, const TableGuess& guess)
      : file_(file), options_(options), sample_(guess.sample), start_(guess.start) {
    if (start_.is_in_doubt && !options.header) refuse_doubtful_header();
    made_.layout.dialect = guess.dialect;
    made_.layout.pads_short_rows = options.pad_short_rows;
    made_.layout.keeps_empty_rows = options.keep_empty_rows;
    if (options.header && *options.header != start_.header_rows)
      start_ = {start_.record + (start_.is_commented ? 1 : 0), *options.header};
  }

  // The record after the header.
  std::size_t end() const { return std::min(start_.record + start_.header_rows, sample_.records.size()); }
  std::size_t titles() const { return start_.record; }

  TableHead read() && {
    std::vector<std::string> names = joined_names();
    count_fields(names);
    list_repeatable_lines();
    list_respelt_headers();
    CsvLayout& layout = made_.layout;
    if (layout.fields > 1 && !layout.keeps_empty_rows && ends_lines_in_crlf(sample_.records))
      layout.repeatable_lines.push_back(empty_row(layout.fields, layout.dialect.delimiter));
    made_.layout.has_comments =
        std::ranges::any_of(std::span(sample_.records).first(titles()), &SampledRecord::has_hash) ||
        start_.is_commented;
    // Between blanks, any comment may happen to have the table's number of words.
    CsvDialect& dialect = made_.layout.dialect;
    if (has_runs_of_blanks(dialect) && sample_.records[0].text.starts_with("# ")) dialect.is_comment_guessed = false;
    if (!options_.names.empty()) {
      if (options_.names.size() != names.size())
        throw PipelineError(fmt::format("`names` has {} names, but {} has {} columns", options_.names.size(),
                                        file_.name(), names.size()));
      names = options_.names;
    }
    made_.names = distinct_names(names, file_.name());
    file_.header_rows = start_.header_rows;
    add_notes();
    return std::move(made_);
  }

 private:
  [[noreturn]] void refuse_doubtful_header() const {
    const std::size_t rows = start_.header_rows;
    throw DataError(
        fmt::format("{}:{}: {} may be {}the header or the first row", file_.name(), file_.data_line + end() - 1,
                    quote(without_line_end(sample_.records[end() - 1].text)), rows == 1 ? "" : "part of "),
        rows == 1 ? "add `header: true` or `header: false` to the read step"
                  : fmt::format("add `header: {}` or `header: {}` to the read step", rows, rows - 1));
  }

  std::vector<std::string> joined_names() {
    std::vector<std::string> names(start_.header_rows == 0 ? sample_.width : 0);
    Arena arena;
    std::vector<std::vector<std::string_view>> rows;
    for (const SampledRecord& row : std::span(sample_.records).first(end()).subspan(start_.record)) {
      if (row.is_unclosed)
        throw DataError(file_.name() + ": a quote in the header is not closed properly",
                        "close it, or give the right `delimiter` or `quote`");
      if (row.is_rule() && !names.empty()) continue;
      names.resize(std::max(names.size(), row.cells.size()));
      made_.layout.header.clear();
      rows.emplace_back();
      for (std::size_t field = 0; field < row.cells.size(); ++field) {
        const std::string_view part = without_padding(text_of(row.cells[field], made_.layout.dialect, arena));
        if (!is_utf8(part) || part.find('\0') != std::string_view::npos)
          throw DataError(fmt::format("{}: the header {} is not text", file_.name(), quote(part)),
                          "if the file is CSV, give its `encoding`");
        rows.back().push_back(part);
        if (field < row.reach) made_.layout.header.emplace_back(row.cells[field].content);
      }
    }
    for (std::vector<std::string_view>& row : rows) row.resize(names.size());
    spread_merged_cells(rows);
    for (const std::vector<std::string_view>& row : rows) {
      for (std::size_t field = 0; field < row.size(); ++field)
        names[field].append(names[field].empty() || row[field].empty() ? "" : " ").append(row[field]);
    }
    if (start_.is_commented) {
      names[0] = without_padding(
          std::string_view(names[0]).substr(std::min(names[0].find_first_not_of('#'), names[0].size())));
      if (names.size() > sample_.width) names.erase(names.begin());
    }
    if (start_.lacks_first_name) names.emplace(names.begin());
    return names;
  }

  // Fields at the end that have no name, and are empty in every row, are no columns.
  void count_fields(std::vector<std::string>& names) {
    CsvLayout& layout = made_.layout;
    const std::size_t written = names.size();
    std::size_t rows = 0;
    std::size_t reach = 0;
    std::size_t overfull = 0;
    for (const SampledRecord& row : std::span(sample_.records).subspan(end())) {
      if (!sample_.agrees(row)) continue;
      ++rows;
      overfull += row.reach > written ? 1 : 0;
      reach = std::max(reach, row.reach > written ? 0 : row.reach);
    }
    const bool may_trail = options_.trailing_delimiter.value_or(start_.header_rows != 0);
    while (may_trail && names.size() > std::max<std::size_t>(reach, 1) && names.back().empty()) names.pop_back();
    const bool rows_trail = may_trail && rows > 4 * overfull && sample_.width >= names.size();
    layout.named_fields = static_cast<u32>(names.size());
    layout.fields = static_cast<u32>(rows_trail ? sample_.width : written);
    layout.most_fields = options_.trailing_delimiter == true ? ~u32{0} : std::max<u32>(layout.fields, written);
  }

  // Where files have been joined, each brings its header and its titles.
  void list_repeatable_lines() {
    CsvLayout& layout = made_.layout;
    if (start_.header_rows == 0 || options_.keep_repeated_header == true) return;
    const bool is_told = options_.keep_repeated_header.has_value();
    const auto rows = std::span(sample_.records).subspan(end());
    const auto is_other_text = [&](const SampledRecord& row) {
      return look_of(row[0]) == Look::text && row[0] != sample_.records[end() - 1][0];
    };
    if (layout.fields == 1 && !is_told &&
        (std::ranges::none_of(rows, has_values) || std::ranges::any_of(rows, is_other_text))) {
      // One word may well be a value of its own column.
      const Cell& name = sample_.records[end() - 1].cells[0];
      if (options_.header || start_.is_pinned || (name.is_quoted && !is_pinned({&name, 1}))) return;
      layout.doubts_repeats = true;
    }
    if (layout.fields > 1 && start_.is_pinned && !is_told)
      layout.doubts_repeats = could_be_spelt_as_row(sample_.records[0], layout.dialect.delimiter);
    constexpr std::size_t most_titles = 3;
    const std::size_t first = titles() <= most_titles && !layout.doubts_repeats ? 0 : titles();
    const auto is_word = [](const Cell& cell) {
      return look_of(cell.content) == Look::text && !is_placeholder(cell.content);
    };
    for (const SampledRecord& line : std::span(sample_.records).first(end()).subspan(first)) {
      const bool could_be_row =
          !(line.is_rule() && layout.fields > 1 && start_.header_rows > 1) && std::ranges::none_of(line.cells, is_word);
      if (line.is_blank() || line.is_unclosed || (could_be_row && !is_told)) continue;
      layout.repeatable_lines.emplace_back(without_line_end(line.text));
    }
    // Another program may have quoted every name, or none.
    const SampledRecord& header = sample_.records[end() - 1];
    if (layout.fields == 1 || std::ranges::none_of(header.cells, is_word)) return;
    const char delimiter = layout.dialect.delimiter;
    std::string bare(without_line_end(header.text));
    if (std::erase(bare, '"') == 0) {
      layout.repeatable_lines.emplace_back(
          without_line_end(requoted(header.text, delimiter, [](std::string_view) { return true; })));
    } else if (count_byte(bare, delimiter) + 1 == header.cells.size() &&
               std::ranges::none_of(header.cells, [](const Cell& cell) {
                 return cell.content.find_first_of("\"\r\n") != std::string_view::npos;
               })) {
      layout.repeatable_lines.push_back(std::move(bare));
    }
  }

  // Those of the sample are sought by their text, so they are skipped even where no number is parsed.
  void list_respelt_headers() {
    CsvLayout& layout = made_.layout;
    if (layout.header.size() < 2 || layout.doubts_repeats || options_.keep_repeated_header == true) return;
    const auto rows = std::span(sample_.records).subspan(end());
    const auto first_rows = rows.first(std::min<std::size_t>(rows.size(), 8));
    bool stands_out = false;
    for (std::size_t field = 0; field < layout.header.size() && !stands_out; ++field) {
      const auto has_value = [&](const SampledRecord& row) { return is_value(look_of(row[field])); };
      stands_out = look_of(layout.header[field]) == Look::text && !is_placeholder(layout.header[field]) &&
                   2 * std::ranges::count_if(first_rows, has_value) > std::ssize(first_rows);
    }
    // The writer could not tell a row from such a header by quotes.
    const std::string special{layout.dialect.delimiter, '"', '\r', '\n'};
    const auto needs_quotes = [&](const std::string& name) { return name.find_first_of(special) != std::string::npos; };
    if (!stands_out || std::ranges::any_of(layout.header, needs_quotes)) return;
    for (const std::string& name : layout.header) layout.folded_header.push_back(folded_name(name));
    constexpr std::size_t most_lines = 16;
    for (const SampledRecord& row : rows) {
      const std::string_view line = without_line_end(row.text);
      if (layout.repeatable_lines.size() < most_lines && respells_header(row.cells, layout) &&
          std::ranges::count(layout.repeatable_lines, line) == 0)
        layout.repeatable_lines.emplace_back(line);
    }
  }

  void add_notes() {
    const std::span titles = std::span(sample_.records).first(start_.record);
    const auto first = std::ranges::find_if(titles, [](const SampledRecord& record) { return !record.is_blank(); });
    if (first != titles.end())
      made_.notes.push_back(fmt::format("{}: the table was taken to start on line {}, after {}; `skip` overrides that",
                                        file_.name(), file_.data_line + lines_in(titles),
                                        quote(without_line_end(first->text))));
    const bool has_commas = sample_.width == 1 && !options_.delimiter && made_.layout.dialect.delimiter == ';';
    if (has_commas)
      made_.notes.push_back(file_.name() +
                            " was taken for one column of numbers with decimal commas; `delimiter` overrides that");
    const auto is_number = [](const std::string& name) { return look_of(name) == Look::number; };
    if (!options_.header && !start_.is_pinned && start_.header_rows == 1 && std::ranges::all_of(made_.names, is_number))
      made_.notes.push_back(file_.name() +
                            ": its first row of numbers was taken for the header; `header: false` overrides that");
    if (options_.header || start_.header_rows == 1) return;
    made_.notes.push_back(
        start_.header_rows == 0
            ? fmt::format("{} seems to have no header, so its columns are {}, ...; `header` and `names` override that",
                          file_.name(), made_.names[0])
            : fmt::format("{}: {} rows were joined into the header, the last being {}; `header: 1` overrides that",
                          file_.name(), start_.header_rows, quote(without_line_end(sample_.records[end() - 1].text))));
  }

  std::size_t lines_in(std::span<const SampledRecord> records) const {
    std::size_t lines = 0;
    for (const SampledRecord& record : records)
      lines += std::max<std::size_t>(count_byte(record.text, made_.layout.dialect.newline), 1);
    return lines;
  }

  SourceFile& file_;
  const ReadOptions& options_;
  const Sample& sample_;
  TableStart start_;
  TableHead made_;
};

// Its cells must have no say in the columns' types.
void hide_footer(FileHead& head, SourceFile& file, const ReadOptions& options, TableHead& table) {
  const std::string_view rows = head.rest();
  file.footer = find_footer({rows, 0, file.name()}, row_bytes_of(rows), table.layout, options.keep_total_row);
  if (file.footer->lines == 0) return;
  head.hide_last(rows.size() - file.footer->offset);
  const std::string_view footer = rows.substr(rows.find_first_not_of(",;|\t \r\n", file.footer->offset));
  if (options.keep_total_row || !file.footer->doubt.empty()) return;
  table.notes.push_back(
      fmt::format("{}: the table was taken to end before {}; `total_row: keep` reads a total as a row", file.name(),
                  quote(footer.substr(0, footer.find_first_of("\r\n")))));
}

// The rows start where the head now does.
void refuse_subtotals(const FileHead& head, const SourceFile& file, std::span<const SampledRecord> rows,
                      const CsvLayout& layout) {
  if (rows.empty()) return;
  const std::size_t start = rows[0].offset;
  const auto is_in_table = [&](const SampledRecord& row) { return row.offset - start < head.rest().size(); };
  auto count = static_cast<std::size_t>(std::ranges::count_if(rows, is_in_table));
  // A total in doubt is refused later.
  if (file.footer && !file.footer->doubt.empty()) return;
  const bool has_all_rows = rows.back().offset + rows.back().text.size() - start >= head.rest().size();
  while (has_all_rows && count != 0 && rows[count - 1].is_blank()) --count;
  const SampledRecord* subtotal = first_subtotal(rows.first(count), layout.fields);
  if (subtotal == nullptr) return;
  throw DataError(
      fmt::format("{}:{}: {} may be data or the total of other rows", file.name(),
                  file.data_line + count_byte(head.rest().substr(0, subtotal->offset - start), layout.dialect.newline),
                  quote(without_line_end(subtotal->text))),
      "add `total_row: keep` to the read step, and filter such rows out if they are no data");
}

}  // namespace

TableHead read_table_head(FileHead& head, SourceFile& file, ReadOptions options) {
  const std::optional<char> announced = announced_delimiter(head.rest());
  if (announced && !options.delimiter) options.delimiter = announced;
  head.skip_lines(options.skip.value_or(announced ? 1 : 0));
  file.data_line = head.line();

  const std::string_view lines = first_lines(head, options);
  const bool is_all = head.is_all() && lines.size() == head.rest().size();
  const TableGuess guess = guess_table(lines, is_all, options, usual_delimiter_for(file.path));
  const Sample& sample = guess.sample;
  if (std::ranges::all_of(sample.records, &SampledRecord::is_blank)) {
    if (!is_all) refuse_long_record(file, head.line(), guess.dialect);
    throw DataError(file.name() + (options.skip > 0 ? " has nothing after the lines that are skipped" : " is empty"),
                    "a CSV file needs at least a header line");
  }

  HeadReader reader(file, options, guess);
  const std::size_t titles = reader.titles();
  const std::size_t end = reader.end();
  TableHead made = std::move(reader).read();
  for (std::size_t record = 0; record <= end; ++record) {
    if (record == titles) file.lines_skipped_before_data = head.line() - 1;
    if (record < end) head.advance(sample.records[record].text.size());
  }
  file.has_crlf = sample.records[std::max<std::size_t>(end, 1) - 1].text.ends_with("\r\n");
  file.data_offset = head.position();
  file.data_line = head.line();
  if (head.is_all()) hide_footer(head, file, options, made);
  if (options.keep_total_row != true && !guess.start.is_pinned)
    refuse_subtotals(head, file, std::span(sample.records).subspan(end), made.layout);
  return made;
}

}  // namespace graphynx::csv
