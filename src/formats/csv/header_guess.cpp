#include "formats/csv/header_guess.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/strings.hpp"
#include "columns/cells.hpp"
#include "formats/csv/first_row.hpp"
#include "formats/csv/table_body.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t most_header_rows = 5;
constexpr std::size_t none = std::string_view::npos;

bool is_in_brackets(const SampledRecord& record) {
  const auto is_unit = [](const Cell& cell) {
    const std::string_view text = without_padding(cell.content);
    if (is_placeholder(text) && text.starts_with('(')) return false;
    return text.empty() || (text.starts_with('(') && text.ends_with(')')) ||
           (text.starts_with('[') && text.ends_with(']'));
  };
  return record.filled != 0 && std::ranges::all_of(record.cells, is_unit);
}

// It has gaps, and names below it come again in another of its groups.
bool has_merged_cells(const SampledRecord& record, const SampledRecord& below) {
  if (record.filled < 2 || record.filled >= below.filled || below.filled != below.reach) return false;
  std::map<std::string_view, std::size_t> groups;
  std::size_t again = 0;
  for (std::size_t field = 0, group = 0; field < below.reach; ++field) {
    if (!record[field].empty()) group = field;
    if (look_of(below[field]) != Look::text) return false;
    again += groups.try_emplace(below[field], group).first->second != group ? 1 : 0;
  }
  return again >= 2;
}

bool looks_like_unit(std::string_view text) {
  constexpr std::string_view words[] = {
      "number", "count",  "percent", "percentage", "rate",    "thousands", "millions", "degc",   "kg",    "mm",
      "cm",     "km",     "sec",     "seconds",    "min",     "minutes",   "hours",    "days",   "years", "volts",
      "amps",   "meters", "metres",  "grams",      "celsius", "kelvin",    "abs",      "counts", "usd",   "eur",
      "rpm",    "ppm",    "kpa",     "mpa",        "psi",     "bar",       "deg"};
  // These are dirt, as `n/k`, `12%` and `5 (est.)` are.
  if (text.starts_with("n/") || text.starts_with("N/") ||
      (text[0] >= '1' && text[0] <= '9' && !text.starts_with("10") && !text.starts_with("1/") &&
       text.find("000") == none))
    return false;
  for (const std::string_view mark : {"%", "£", "$", "€", "°", "µ", "²", "³", "^", "(", "000"}) {
    if (text.find(mark) != none) return true;
  }
  return (text.find('/') != none && text.size() <= 8) || std::ranges::count(words, to_lower(text)) != 0;
}

// A header is text above columns of values. A row that is taken for part of it, or for a title, is lost, so each of
// those needs evidence.
class HeaderGuess {
 public:
  HeaderGuess(const Sample& sample, bool may_skip)
      : sample_(sample), records_(sample.records), body_(sample), may_skip_(may_skip) {}

  TableStart run() const {
    TableStart start = by_shape();
    if (start.header_rows == 0 && is_name_and_numbered_columns(records_[start.record], body_)) return {start.record};
    if (start.header_rows != 1 || start.is_commented || !sample_.agrees(records_[start.record])) return start;
    // Titles are seldom put above a table that has no header.
    const bool has_titles = find(0, [](const SampledRecord& record) { return !record.is_blank(); }) < start.record;
    const FirstRow role = role_of_first_row(records_[start.record], body_);
    if (role == FirstRow::data) start.header_rows = 0;
    start.is_in_doubt = role == FirstRow::either && !has_titles;
    return start;
  }

 private:
  TableStart by_shape() const {
    const std::size_t first = find(0, [](const SampledRecord& record) { return !record.is_blank(); });
    std::size_t top =
        may_skip_
            ? find(first, [&](const SampledRecord& record) { return !record.is_blank() && !body_.is_comment(record); })
            : first;
    if (top == records_.size()) top = first;
    if (first_row(top) == records_.size()) return among_text(top);
    if (may_skip_) top = after_keys_and_values(top);
    const std::size_t data = first_row(top);
    if (may_skip_) top = after_prose(top, data);
    if (const std::optional<std::size_t> header = header_above(top, data)) return whole_header(*header, top, data);
    return without_plain_header(top, data);
  }

  template <class Test>
  std::size_t find(std::size_t from, const Test& test) const {
    return std::find_if(records_.begin() + static_cast<std::ptrdiff_t>(from), records_.end(), test) - records_.begin();
  }
  std::size_t first_row(std::size_t from) const {
    return find(from, [&](const SampledRecord& record) { return body_.is_data(record); });
  }
  bool has_blank_between(std::size_t from, std::size_t to) const {
    return find(from, std::mem_fn(&SampledRecord::is_blank)) < to;
  }

  bool is_key_and_value(const SampledRecord& record) const {
    return body_.label_of(record).ends_with(':') && record.filled <= 2 &&
           record.filled == record.reach - body_.margin();
  }

  // It could be a header, if there is no better one.
  bool is_names(const SampledRecord& record) const {
    if (!body_.fits(record) || body_.is_sparse(record) || is_key_and_value(record) || record.is_rule()) return false;
    const TableBody::Cells cells = body_.cells_of(record);
    return (cells.words != 0 && cells.words >= cells.values) || body_.has_numbers_for_names(record);
  }

  // It has a word of its own over each column of values.
  bool is_full_names(const SampledRecord& record) const {
    const TableBody::Cells cells = body_.cells_of(record);
    return is_names(record) && cells.values + cells.empty == 0 && cells.words > cells.doubtful &&
           (cells.words == 1 || words_of(record).size() > 1) && !is_in_brackets(record);
  }

  std::set<std::string_view> words_of(const SampledRecord& record) const {
    std::set<std::string_view> words;
    for (std::size_t field = 0; field < body_.width(); ++field) {
      if (is_value(body_.look(field)) && !record[field].empty()) words.insert(record[field]);
    }
    return words;
  }

  // Above a table of two columns, pairs of a key and a value fit it too. They end at a line that does not, and are
  // known by values of mixed kinds, or by words where the table has numbers.
  std::size_t after_keys_and_values(std::size_t top) const {
    if (body_.width() != 2) return top;
    std::size_t rows = 0;
    for (std::size_t at = top; at + 1 < records_.size() && rows < 8; ++at) {
      const SampledRecord& record = records_[at];
      const bool is_row = body_.is_data(record);
      if (is_row && is_value(body_.look(0))) break;
      rows = is_row ? rows + 1 : 0;
      if (at == top || (sample_.agrees(record) && !is_value(body_.look(0)))) continue;
      const SampledRecord& next = records_[at + 1];
      const bool ends_pairs = !sample_.agrees(record) || body_.cells_of(record).values != 0;
      const bool has_rows_after =
          at + 3 < records_.size() && body_.is_data(records_[at + 2]) && body_.is_data(records_[at + 3]);
      if (ends_pairs && is_full_names(next) && has_rows_after && at > top + 1) return at + 1;
      if (record.cells.size() == 1 && !record.is_blank() && !body_.is_comment(record) && at > top + 1 &&
          is_value(body_.look(0)) && body_.is_data(next))
        return at + 1;
    }
    return top;
  }

  // Where blanks part the fields, a line of prose may have as many words as the table has columns. The header is then
  // the one below the last line that has not.
  std::size_t after_prose(std::size_t top, std::size_t data) const {
    if (!sample_.is_parted_by_blanks || is_full_names(records_[top])) return top;
    std::size_t at = data;
    while (at > top && (body_.fits(records_[at - 1]) || records_[at - 1].is_blank())) --at;
    return find(at, [&](const SampledRecord& record) { return is_full_names(record); }) < data ? at : top;
  }

  // The first line with a name for every column, or failing that the first with some.
  std::optional<std::size_t> header_above(std::size_t top, std::size_t data) const {
    const std::size_t end = may_skip_ ? data : std::min(top + 1, data);
    const std::size_t some = find(top, [&](const SampledRecord& record) { return is_names(record); });
    const std::size_t full = find(top, [&](const SampledRecord& record) { return is_full_names(record); });
    if (some >= end) return {};
    // A header with a name missing or in digits must not give way to a row of dirt.
    const bool is_plausible =
        records_[some].filled + 1 >= body_.reach() - body_.margin() &&
        body_.cells_of(records_[some]).values <= (body_.has_numbers_for_names(records_[some]) ? body_.width() : 0);
    // A title may end in a year or a date.
    const bool is_title = full < end && has_values(records_[some]) && body_.cells_of(records_[some]).words != 0 &&
                          !has_usual_name(records_[some], body_) && has_usual_name(records_[full], body_);
    return full < end && (!is_plausible || is_title) ? full : some;
  }

  bool continues_header(const SampledRecord& above, const SampledRecord& record) const {
    if (record.is_rule() && body_.width() > 1) return true;
    if (!body_.fits(record)) return false;
    const auto same = [](const Cell& a, const Cell& b) { return a.content == b.content; };
    if (std::ranges::equal(above.cells, record.cells, same) || is_in_brackets(record)) return true;
    bool fills_a_gap = false;
    bool has_text = false;
    for (std::size_t field = 0; field < body_.width(); ++field) {
      if (record[field].empty() || record[field] == "-") continue;
      if (!is_value(body_.look(field)) && body_.recurs(record, field)) return false;
      fills_a_gap = fills_a_gap || (is_value(body_.look(field)) && above[field].empty());
      has_text = has_text || !is_value(body_.look(field));
    }
    if (body_.has_numbers_for_names(record)) return fills_a_gap && !body_.has_numbers_for_names(above);
    const TableBody::Cells cells = body_.cells_of(record);
    if (cells.values != 0 || cells.words + (fills_a_gap ? cells.doubtful : 0) == 0) return false;
    if (body_.is_unlabelled(record) || (fills_a_gap && (cells.doubtful == 0 || cells.words + cells.doubtful > 1)))
      return true;
    const std::set<std::string_view> words = words_of(record);
    // A row of dirt may have a label and a word or two, but not another word for each of many columns.
    const std::size_t enough_words = has_text ? 5 : 2;
    const auto units = static_cast<std::size_t>(std::ranges::count_if(words, looks_like_unit));
    // A label such as the rows have speaks against units too.
    const bool has_units = units != 0 && (!has_text || 2 * units >= words.size());
    return cells.doubtful <= cells.words && (has_units || words.size() >= enough_words);
  }

  // Short names of groups of columns, with gaps between them. A title is longer, or has a unit at its far end.
  bool names_groups(const SampledRecord& record, const SampledRecord& below) const {
    if (body_.fits(record) && has_merged_cells(record, below)) return true;
    if (!body_.fits(record) || body_.is_sparse(record) || is_key_and_value(record)) return false;
    const std::string_view last = record[record.reach - 1];
    if (body_.label_of(record).empty()) return record.filled > 1 || std::ranges::count(last, ' ') < 2;
    return !has_values(record) && record.filled > 1 &&
           !(record.filled == 2 && record.reach == body_.reach() && record.reach > 3);
  }

  // Two words below a whole header of two names: only their place says that they are units.
  bool could_be_dirt(std::size_t index) const {
    const SampledRecord& record = records_[index];
    const auto is_plain_word = [](std::string_view word) { return word.size() > 2 && !looks_like_unit(word); };
    return body_.width() == 2 && is_full_names(records_[index - 1]) && record.hash != records_[index - 1].hash &&
           !body_.is_unlabelled(record) && words_of(record).size() == 2 && !record.is_rule() &&
           std::ranges::all_of(words_of(record), is_plain_word);
  }

  TableStart whole_header(std::size_t start, std::size_t top, std::size_t data) const {
    std::size_t end = start + 1;
    if (end + 1 < data && records_[end].is_blank() && is_in_brackets(records_[end + 1])) end += 2;
    while (end < data && end - start < most_header_rows && continues_header(records_[end - 1], records_[end])) ++end;
    while (start > top && end - start < most_header_rows && names_groups(records_[start - 1], records_[start])) --start;
    return {.record = start, .header_rows = end - start, .is_in_doubt = end - start == 2 && could_be_dirt(start + 1)};
  }

  // `# x y z` has one field more than its table.
  std::optional<TableStart> commented_header(std::size_t data) const {
    if (!may_skip_ || data == 0 || !records_[data - 1].has_hash() || records_[data - 1].is_unclosed) return {};
    const SampledRecord& line = records_[data - 1];
    const bool is_alone = line[0].find_first_not_of('#') == none && line.text.starts_with("# ");
    if (line.cells.size() != sample_.width + (is_alone ? 1 : 0) || has_values(line) || sample_.width == 1) return {};
    return TableStart{data - 1, 1, true};
  }

  // As R writes a table, or as it and pandas print one: the header is indented past the labels of the rows.
  bool leaves_labels_unnamed(const SampledRecord& header, const SampledRecord& row) const {
    if (header.cells.size() + 1 != sample_.width) return false;
    if (std::ranges::all_of(header.cells, &Cell::is_quoted) && row.cells[0].is_quoted) return true;
    return sample_.is_parted_by_blanks && !row[0].empty() && row.text.starts_with(row[0]) &&
           header.text.find_first_not_of(" \t") > row[0].size();
  }

  // It lacks cells or has too many, but nothing in it is of another kind than the rows have.
  bool could_be_row(const SampledRecord& record) const {
    if (record.is_blank() || record.is_rule() || body_.is_comment(record) || is_key_and_value(record)) return false;
    if (sample_.agrees(record)) return body_.cells_of(record).words == 0;
    return record.filled > 1 && has_values(record) && look_of(record[0]) == body_.look(0);
  }

  TableStart without_plain_header(std::size_t top, std::size_t data) const {
    const SampledRecord& first = records_[top];
    if (top != data && !may_skip_) return {top};
    if (top != data && first.filled > 1 && !has_values(first) && !body_.fits(first) && !has_blank_between(top, data) &&
        !is_key_and_value(first) && first.text.find(", ") == none) {
      return {top, 1, false, leaves_labels_unnamed(first, records_[data])};
    }
    // Names may be missing, as in `id,,,`.
    if (data == top + 1 && body_.fits(first) && body_.is_sparse(first) && !has_values(first)) return {top};

    // A damaged row starts as the rows do.
    const auto could_start = [&](const SampledRecord& record) {
      if (record.filled < 2 || body_.is_comment(record) || is_key_and_value(record)) return false;
      return (body_.fits(record) && !body_.is_sparse(record)) ||
             (is_value(body_.look(0)) && look_of(record[0]) == body_.look(0));
    };
    std::size_t start = std::min(data, find(top, could_start));
    while (start > top && could_be_row(records_[start - 1])) --start;
    const TableBody::Cells cells = body_.cells_of(records_[start]);
    const bool is_header =
        cells.words != 0 || cells.values == 0 || (body_.is_unlabelled(records_[start]) && body_.margin() == 0);
    if (is_header && body_.fits(records_[start])) return whole_header(start, top, data);
    return commented_header(start).value_or(TableStart{start, 0});
  }

  // With no column of values, only its shape can tell a title.
  TableStart among_text(std::size_t top) const {
    const auto is_title = [&](const SampledRecord& record) {
      const bool is_sentence = record.cells.size() < sample_.width && record.text.find(',') == record.text.find(", ") &&
                               record.text.find(',') != none;
      return !record.is_unclosed && (record.reach <= body_.margin() + 1 || body_.is_comment(record) || is_sentence ||
                                     (is_key_and_value(record) && record.reach < body_.reach()));
    };
    const auto could_start = [&](const SampledRecord& record) {
      return sample_.agrees(record) && (!is_title(record) || body_.reach() == 1);
    };
    std::size_t start = may_skip_ && sample_.width > 1 ? find(top, could_start) : top;
    if (start == records_.size()) start = top;
    if (start != top) {
      const SampledRecord& found = records_[start];
      const bool is_prose = found.text.find(", ") != none && records_[top].cells.size() == 1;
      // A title has a capital, or more than one word.
      const std::string_view label = records_[top][0];
      const bool is_name = start == top + 1 && sample_.agrees(records_[top]) && !label.empty() && label[0] >= 'a' &&
                           label[0] <= 'z' && label.find_first_of(" :") == none;
      const bool are_titles =
          !is_name && std::all_of(&records_[top], &found, is_title) && !is_prose && found.reach >= body_.reach();
      if ((!has_blank_between(top, start) && !are_titles) || records_[top].filled > sample_.width) start = top;
    }
    if (top + 2 < records_.size() && sample_.agrees(records_[top + 1]) &&
        has_merged_cells(records_[top], records_[top + 1]) && !body_.recurs(records_[top + 1], sample_.width - 1))
      return {top, 2};
    const SampledRecord& header = records_[start];
    std::size_t recurring = 0;
    for (std::size_t field = 0; field < header.cells.size(); ++field)
      recurring += !header[field].empty() && body_.recurs(header, field) ? 1 : 0;
    if (sample_.agrees(header) && body_.rows().size() >= 3 && recurring > 1 && 2 * recurring >= sample_.width)
      return {start, 0};
    const bool has_rule = start + 1 < records_.size() && sample_.width > 1 && records_[start + 1].is_rule() &&
                          records_[start + 1].text.find("--") != none;
    return {start, has_rule ? 2U : 1U};
  }

  const Sample& sample_;
  const std::vector<SampledRecord>& records_;
  TableBody body_;
  bool may_skip_;
};

}  // namespace

TableStart guess_table_start(const Sample& sample, bool may_skip) { return HeaderGuess(sample, may_skip).run(); }

}  // namespace graphynx::csv
