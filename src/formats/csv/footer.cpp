#include "formats/csv/footer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/stopping.hpp"
#include "base/strings.hpp"
#include "formats/csv/framer.hpp"
#include "formats/csv/pinning.hpp"
#include "formats/csv/repeated_header.hpp"
#include "formats/csv/sample.hpp"
#include "formats/csv/table_body.hpp"
#include "formats/csv/totals.hpp"

namespace graphynx::csv {
namespace {

using Result = TotalTest::Result;

constexpr std::size_t most_footer_records = 200;

// Blank lines at the very end are left out, since a spreadsheet may save thousands.
std::vector<SampledRecord> last_records(const Tail& tail, const CsvDialect& dialect) {
  std::vector<std::size_t> starts;
  const std::string nothing{dialect.delimiter, ' ', '\r', '\n'};
  const std::size_t end = tail.bytes.find_last_not_of(nothing) + 1;
  for (std::size_t at = tail.offset == 0 ? 0 : guess_record_start(tail.bytes, dialect); at < end;) {
    const std::size_t size = scan_record(tail.bytes.substr(at), true, dialect, nullptr).size;
    if (size == 0) return {};
    starts.push_back(at);
    at += size;
  }
  std::vector<SampledRecord> records;
  for (const std::size_t at : std::span(starts).last(std::min(starts.size(), most_footer_records))) {
    std::vector<Cell> cells;
    const Record record = scan_record(tail.bytes.substr(at), true, dialect, &cells);
    records.emplace_back(at, tail.bytes.substr(at, record.size), record.status == Record::Status::unclosed_quote,
                         std::move(cells));
  }
  return records;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  const std::string lower = to_lower(text.substr(0, 16));
  return std::ranges::any_of(starts, [&](std::string_view start) { return lower.starts_with(start); });
}

bool says_it_is_a_note(const SampledRecord& record) {
  return starts_with_any(record[0],
                         {"source:", "sources:", "note:", "notes:", "quelle:", "fuente:", "©", "end of report"});
}

bool is_mean(std::string_view label) {
  return label.size() <= 7 && (to_lower(label) == "average" || to_lower(label) == "mean");
}

bool is_statistic(std::string_view label) {
  constexpr std::string_view names[] = {"median", "count", "min", "max", "minimum", "maximum"};
  return is_mean(label) || (label.size() <= 7 && std::ranges::count(names, to_lower(label)) != 0);
}

class FooterSearch {
 public:
  FooterSearch(const Tail& tail, const CsvLayout& layout)
      : tail_(tail), layout_(layout), records_(last_records(tail, layout.dialect)), end_(records_.size()) {
    while (end_ != 0 && (is_gap(end_ - 1) || could_be_note(end_ - 1))) --end_;
    notes_ = end_;
    // Below a row that is labelled as a total, any line with cells missing may be a note.
    std::size_t at = end_;
    while (at != 0 && !is_labelled(at - 1) && (is_gap(at - 1) || could_be_note(at - 1) || lacks_cells(at - 1))) --at;
    if (at != 0 && is_labelled(at - 1)) end_ = at;
  }

  CsvFooter run(const RowBytes& rows, std::optional<bool> keeps_total) const {
    if (end_ == 0 || ends_in_pinned_row(records_) || ends_in_ordinary_row()) return {};
    std::size_t start = end_ - 1;
    const bool may_follow_means = is_labelled(start);
    while (start != 0 && layout_.fields > 1 &&
           (is_gap(start - 1) || (may_follow_means && is_mean(records_[start - 1][0]))))
      --start;
    const Result result = keeps_total == true ? Result::row : test(start, rows, keeps_total.has_value());
    if (result == Result::row) return notes_alone();
    CsvFooter footer = footer_from(start);
    if ((result == Result::doubt || notes_ != end_) && !keeps_total) {
      footer.doubt = without_line_end(records_[end_ - 1].text);
      footer.doubt_line = footer.lines - footer_from(end_ - 1).lines;
    }
    return footer;
  }

  bool ends_in_ordinary_row() const {
    if (end_ == 0 || end_ != records_.size() || records_.back().cells.size() != layout_.fields) return false;
    TotalTest total(records_.back().cells, false);
    return std::any_of(records_.rbegin() + 1, records_.rend(), [&](const SampledRecord& row) {
      return row.cells.size() == layout_.fields && !total.add(row.cells);
    });
  }

 private:
  bool is_gap(std::size_t index) const {
    const SampledRecord& record = records_[index];
    if (record.is_blank())
      return std::ranges::none_of(record.cells, &Cell::is_quoted) && !is_pinned_row_of_nulls(record.text, layout_) &&
             (!layout_.keeps_empty_rows || record.cells.size() == 1);
    return record.is_rule() && (record.text.find("--") != std::string_view::npos || record.text.starts_with("=="));
  }

  bool is_labelled(std::size_t index) const { return TotalTest(records_[index].cells, false).is_labelled(); }

  bool lacks_cells(std::size_t index) const {
    return layout_.fields > 1 && (records_[index].reach == 1 || records_[index].cells.size() < layout_.named_fields);
  }

  // Below a total. A row whose numbers are all missing has a short label, and follows no gap.
  bool could_be_note(std::size_t index) const {
    const SampledRecord& record = records_[index];
    const std::string_view label = record[0];
    if (record.is_unclosed || layout_.fields == 1 || look_of(label) != Look::text) return false;
    if (is_statistic(label)) return true;
    if (record.cells.size() < layout_.named_fields && !layout_.pads_short_rows)
      return label.ends_with(':') || !has_values(record);
    if (record.cells.size() > layout_.most_fields) return record.text.find(", ") != std::string_view::npos;
    if (record.filled > 1) return label.ends_with(':') && record.filled == 2 && layout_.named_fields > 2;
    return says_it_is_a_note(record) || starts_with_any(label, {"*", "#", "(", "["}) ||
           label.find(':') != std::string_view::npos || std::ranges::count(label, ' ') >= 2 ||
           (index != 0 && is_gap(index - 1));
  }

  // With no total above them, notes must say what they are. One that does not fit the table is otherwise a bad row.
  CsvFooter notes_alone() const {
    std::size_t first = notes_;
    while (first < records_.size() && is_gap(first)) ++first;
    if (first == records_.size() || layout_.fields == 1) return {};
    const SampledRecord& note = records_[first];
    const bool is_set_off = first != notes_;
    // Among rows that have only their first cell, one more is no footnote.
    const auto is_bare = [](const SampledRecord& record) { return record.reach == 1; };
    const bool stands_out =
        note.cells.size() == layout_.fields && std::ranges::none_of(std::span(records_).first(notes_), is_bare);
    const bool is_note =
        says_it_is_a_note(note) ? is_set_off || stands_out : is_set_off && note.filled == 1 && note[0].starts_with('*');
    return is_note ? footer_from(notes_) : CsvFooter{};
  }

  CsvFooter footer_from(std::size_t index) const {
    const std::string_view text = tail_.bytes.substr(records_[index].offset);
    const char newline = layout_.dialect.newline;
    return {tail_.offset + records_[index].offset,
            static_cast<u64>(std::ranges::count(text, newline)) + (text.ends_with(newline) ? 0 : 1)};
  }

  Result test(std::size_t start, const RowBytes& rows, bool trusts_label) const {
    const SampledRecord& last = records_[end_ - 1];
    std::vector<Cell> last_cells = last.cells;
    CsvLayout lenient = layout_;
    lenient.pads_short_rows = true;
    if (judge_record(last.text, last.is_unclosed, last_cells, lenient) != Verdict::row) return Result::row;
    last_cells.resize(layout_.named_fields);
    TotalTest total(last_cells, start + 1 != end_);
    const bool is_told = trusts_label && total.is_labelled();
    if (!total.has_numbers()) return is_told ? Result::total : total.result_without_numbers();

    const u64 end = tail_.offset + records_[start].offset;
    u64 seen = 0;
    bool is_joined = false;
    std::string text;
    std::vector<Cell> cells;
    for (bool has_more = true; has_more && seen < end;) {
      throw_if_stopped(StopScope::current());
      // A long record is scanned again only once it has doubled.
      for (const std::size_t unfinished = text.size(); has_more && text.size() <= 2 * unfinished;)
        has_more = rows(text);
      std::string_view rest = std::string_view(text).substr(0, end - seen);
      for (const bool is_all = seen + rest.size() == end; !rest.empty();) {
        const Record record = scan_record(rest, is_all, layout_.dialect, &cells);
        if (record.status == Record::Status::too_long) return Result::row;
        if (record.size == 0) break;
        const bool is_unclosed = record.status == Record::Status::unclosed_quote;
        const Verdict verdict = judge_record(rest, is_unclosed, cells, layout_);
        if (verdict == Verdict::row && !total.add(cells)) return Result::row;
        is_joined = is_joined || (verdict == Verdict::skipped && repeats_header(cells, layout_));
        seen += record.size;
        rest.remove_prefix(record.size);
      }
      text = std::string(rest);
    }
    if (is_joined && total.has_label_above())
      throw DataError(fmt::format("{} repeats its header, and its tables seem to end in totals such as {}",
                                  tail_.file_name, quote(without_line_end(last.text))),
                      "read the files that were joined into it by a pattern, or add `total_row: keep` and filter");
    if (is_told) return Result::total;
    if (seen == end) return total.result();
    return total.estimate(static_cast<double>(end) / static_cast<double>(std::max<u64>(seen, 1)));
  }

  Tail tail_;
  const CsvLayout& layout_;
  std::vector<SampledRecord> records_;
  // The place after the one that could be the total, and that from which all are blank or plainly notes.
  std::size_t end_;
  std::size_t notes_;
};

Tail shortened(const Tail& tail, const CsvLayout& layout) {
  const std::size_t surplus = tail.bytes.size() - std::min(tail.bytes.size(), tail_bytes_for(layout));
  return {tail.bytes.substr(surplus), tail.offset + surplus, tail.file_name};
}

}  // namespace

std::size_t tail_bytes_for(const CsvLayout& layout) {
  return (std::size_t{32} << 10) + std::size_t{128} * layout.fields;
}

RowBytes row_bytes_of(std::string_view rows) {
  return [rows](std::string& text) mutable {
    const std::string_view next = rows.substr(0, std::size_t{16} << 10);
    text += next;
    rows.remove_prefix(next.size());
    return !rows.empty();
  };
}

CsvFooter find_footer(const Tail& tail, const RowBytes& rows, const CsvLayout& layout,
                      std::optional<bool> keeps_total) {
  return FooterSearch(shortened(tail, layout), layout).run(rows, keeps_total);
}

bool ends_in_ordinary_row(const Tail& tail, const CsvLayout& layout) {
  return FooterSearch(shortened(tail, layout), layout).ends_in_ordinary_row();
}

void refuse_doubtful_total(const SourceFile& file, const CsvFooter& footer, u64 footer_line) {
  throw DataError(fmt::format("{}:{}: the last row, {}, may be data or the total of the rows above it", file.name(),
                              footer_line + footer.doubt_line, quote(footer.doubt)),
                  "add `total_row: skip` or `total_row: keep` to the read step");
}

}  // namespace graphynx::csv
