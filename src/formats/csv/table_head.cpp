#include "formats/csv/table_head.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/strings.hpp"
#include "core/utf8.hpp"
#include "formats/csv/dialect_guess.hpp"
#include "formats/csv/first_lines.hpp"
#include "formats/csv/framer.hpp"
#include "formats/csv/header_guess.hpp"
#include "formats/csv/values.hpp"

namespace graphynx::csv {
namespace {

bool starts_like_total(std::string_view line, char delimiter) {
  line.remove_prefix(std::min(line.find_first_not_of(std::string{delimiter, '"', ' '}), line.size()));
  const std::string label =
      to_lower(strip_blanks(line.substr(0, line.find_first_of(std::string{delimiter, '"', ':'}))));
  constexpr std::string_view labels[] = {"total", "totals", "grand total", "sum",
                                         "summe", "gesamt", "totale",      "totaal"};
  return std::ranges::count(labels, label) != 0;
}

class HeadReader {
 public:
  HeadReader(SourceFile& file, const ReadOptions& options, const Sample& sample, CsvDialect dialect)
      : file_(file), options_(options), sample_(sample), start_(guess_table_start(sample, !options.skip)) {
    made_.layout.dialect = std::move(dialect);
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
  std::vector<std::string> joined_names() {
    std::vector<std::string> names(start_.header_rows == 0 ? sample_.width : 0);
    Arena arena;
    for (const SampledRecord& row : std::span(sample_.records).first(end()).subspan(start_.record)) {
      if (row.is_unclosed)
        throw DataError(file_.name() + ": a quote in the header is not closed properly",
                        "close it, or give the right `delimiter` or `quote`");
      if (row.is_rule() && !names.empty()) continue;
      names.resize(std::max(names.size(), row.cells.size()));
      made_.layout.header.clear();
      for (std::size_t field = 0; field < row.cells.size(); ++field) {
        const std::string_view part = without_padding(text_of(row.cells[field], made_.layout.dialect, arena));
        if (!is_utf8(part) || part.find('\0') != std::string_view::npos)
          throw DataError(fmt::format("{}: the header {} is not text", file_.name(), quote(part)),
                          "if the file is CSV, give its `encoding`");
        names[field].append(names[field].empty() || part.empty() ? "" : " ").append(part);
        if (field < row.reach) made_.layout.header.emplace_back(row.cells[field].content);
      }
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
    if (!options_.header && start_.header_rows == 1 && std::ranges::all_of(made_.names, is_number))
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

}  // namespace

TableHead read_table_head(FileHead& head, SourceFile& file, ReadOptions options) {
  const std::optional<char> announced = announced_delimiter(head.rest());
  if (announced && !options.delimiter) options.delimiter = announced;
  head.skip_lines(options.skip.value_or(announced ? 1 : 0));
  file.data_line = head.line();

  const std::string_view lines = first_lines(head, options);
  const bool is_all = head.is_all() && lines.size() == head.rest().size();
  const CsvDialect dialect = guess_dialect(lines, is_all, options);
  const Sample sample(lines, is_all, dialect);
  if (std::ranges::all_of(sample.records, &SampledRecord::is_blank)) {
    if (!is_all) refuse_long_record(file, head.line(), dialect);
    throw DataError(file.name() + (options.skip > 0 ? " has nothing after the lines that are skipped" : " is empty"),
                    "a CSV file needs at least a header line");
  }

  HeadReader reader(file, options, sample, dialect);
  const std::size_t titles = reader.titles();
  const std::size_t end = reader.end();
  TableHead made = std::move(reader).read();
  for (std::size_t record = 0; record <= end; ++record) {
    if (record == titles) file.lines_skipped_before_data = head.line() - 1;
    if (record < end) head.advance(sample.records[record].text.size());
  }
  file.has_crlf = sample.records[std::max<std::size_t>(end, 1) - 1].text.ends_with("\r\n");
  file.data_offset = head.position();
  if (const std::string last = head.last_line(); starts_like_total(last, dialect.delimiter))
    made.notes.push_back(
        fmt::format("{} ends in {}, which is read as a row like any other; if it is a total, filter it out",
                    file.name(), quote(last)));
  file.data_line = head.line();
  return made;
}

}  // namespace graphynx::csv
