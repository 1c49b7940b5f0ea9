#include "formats/csv/header_guess.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>

#include "core/portable.hpp"
#include "core/strings.hpp"
#include "formats/csv/values.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t most_header_rows = 5;
constexpr std::size_t most_body_rows = 30;

// What people put where they have no value.
bool is_placeholder(std::string_view text) {
  constexpr std::string_view known[] = {
      "-",       "--",    "---",  "?",    "??",      ".",       "..",           "...", ":",
      "*",       "**",    "n.a.", "n.d.", "nd",      "nil",     "tbd",          "tba", "unknown",
      "missing", "error", "err",  "bad",  "invalid", "pending", "not available"};
  return text.size() < 16 && (std::ranges::count(known, to_lower(text)) != 0 || text.starts_with('<') ||
                              text.starts_with('>') || (text.starts_with('#') && text.ends_with('!')));
}

// A header is text above columns of values, so most of what is known comes from what the later records look like.
class HeaderGuess {
 public:
  HeaderGuess(const Sample& sample, bool may_skip)
      : sample_(sample), records_(sample.records), looks_(sample.width, Look::text), may_skip_(may_skip) {
    for (const SampledRecord& record : records_) {
      if (sample.agrees(record) && !is_comment(record)) body_.push_back(&record);
    }
    body_.erase(body_.begin(), body_.end() - static_cast<std::ptrdiff_t>(
                                                 body_.size() == 1 ? 1 : std::min(body_.size() / 2, most_body_rows)));
    for (const SampledRecord* row : body_) reach_ = std::max(reach_, row->reach);
    for (std::size_t field = 0; field < sample.width; ++field) looks_[field] = usual_look(field);
  }

  TableStart run() const {
    const std::size_t first = find(0, [](const SampledRecord& record) { return !record.is_blank(); });
    std::size_t top =
        may_skip_ ? find(first, [&](const SampledRecord& record) { return !record.is_blank() && !is_comment(record); })
                  : first;
    if (top == records_.size()) top = first;
    const std::size_t data = find(top, [&](const SampledRecord& record) { return is_data(record); });
    if (data == records_.size()) return among_text(top);
    if (const std::optional<std::size_t> header = header_above(top, data)) return whole_header(*header, top, data);
    return without_plain_header(top, data);
  }

 private:
  // Of a record's cells over columns of values.
  struct Cells {
    std::size_t values = 0;
    std::size_t words = 0;
    // Such as `12 pcs` and `unknown`, which could be names but are more often dirt.
    std::size_t doubtful = 0;
  };

  template <class Test>
  std::size_t find(std::size_t from, const Test& test) const {
    return std::find_if(records_.begin() + static_cast<std::ptrdiff_t>(from), records_.end(), test) - records_.begin();
  }

  Look usual_look(std::size_t field) const {
    std::array<std::size_t, 6> counts{};
    for (const SampledRecord* row : body_)
      ++counts.at(static_cast<int>(is_placeholder((*row)[field]) ? Look::null : look_of((*row)[field])));
    for (const Look look : {Look::number, Look::instant, Look::flag}) {
      if (counts.at(static_cast<int>(look)) > counts.at(static_cast<int>(Look::text))) return look;
    }
    return Look::text;
  }

  bool recurs(const SampledRecord& record, std::size_t field) const {
    return std::ranges::any_of(body_, [&](const SampledRecord* row) {
      return row != &record && (*row)[field] == record[field] && row->text != record.text;
    });
  }

  Cells cells_of(const SampledRecord& record) const {
    Cells cells;
    for (std::size_t field = 0; field < looks_.size(); ++field) {
      const Look look = is_value(looks_[field]) ? look_of(record[field]) : Look::empty;
      if (look == Look::empty || look == Look::null) continue;
      const bool is_doubtful = is_placeholder(record[field]) ||
                               (look == Look::text && gx_digit_at(as_text(record[field]), 0)) || recurs(record, field);
      ++(look == looks_[field] ? cells.values : (is_doubtful ? cells.doubtful : cells.words));
    }
    return cells;
  }

  static bool has_values(const SampledRecord& record) {
    return std::ranges::any_of(record.cells, [](const Cell& cell) { return is_value(look_of(cell.content)); });
  }

  bool is_comment(const SampledRecord& record) const {
    if (!record.has_hash()) return false;
    if (sample_.width == 1) return record.text.starts_with("# ") && &record + 1 != records_.data() + records_.size();
    return !sample_.agrees(record) || (record.text.starts_with("# ") && record[0].size() > 1) ||
           record.text.starts_with("##") || record.reach == 1;
  }

  // But for delimiters at the end, on it or on the rows.
  bool fits(const SampledRecord& record) const {
    return !record.is_unclosed && record.filled != 0 && record.reach <= sample_.width &&
           record.cells.size() >= reach_ && !is_comment(record);
  }

  // A title, or a key and a value, that a spreadsheet has filled up with delimiters.
  bool is_sparse(const SampledRecord& record) const {
    return record.reach <= 2 && record.reach < reach_ && !record[0].empty();
  }

  // Years or wavelengths can be names too. They rise or fall steadily, as the rows below seldom do.
  bool is_series(const SampledRecord& record, bool only_years) const {
    std::vector<double> numbers;
    for (std::size_t field = 0; field < looks_.size(); ++field) {
      if (looks_[field] != Look::number) continue;
      const std::optional<u64> word = parse_cell(DType::f64, record[field], Latitude::relied_on, {Marks::plain});
      if (word) numbers.push_back(gx_bits_f64(*word));
    }
    const auto is_year = [](double number) { return number >= 1800 && number <= 2150 && number == std::floor(number); };
    const bool are_years = !numbers.empty() && std::ranges::all_of(numbers, is_year);
    if (!are_years && (only_years || numbers.size() < 3)) return false;
    const bool rises = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
    const bool falls = std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end();
    if (are_years || numbers.size() >= 8) return rises || falls;
    const auto is_uneven = [&](double a, double b) {
      return std::fabs(b - a - (numbers[1] - numbers[0])) > 1e-9 * std::fabs(b);
    };
    return rises && std::ranges::adjacent_find(numbers, is_uneven) == numbers.end();
  }

  // It takes some rows to tell that a series is no row.
  bool is_numbered_header(const SampledRecord& record, bool only_years = false) const {
    const auto is_other_series = [&](const SampledRecord* row) { return row != &record && is_series(*row, false); };
    const bool has_label = looks_[0] == Look::text && !record[0].empty();
    return body_.back() != &record && is_series(record, only_years || (body_.size() < 2 && !has_label)) &&
           std::cmp_less(4 * std::ranges::count_if(body_, is_other_series), body_.size());
  }

  bool is_data(const SampledRecord& record) const {
    if (!sample_.agrees(record) || is_comment(record) || is_sparse(record)) return false;
    const Cells cells = cells_of(record);
    return cells.values > cells.words && !is_numbered_header(record);
  }

  bool is_names(const SampledRecord& record) const {
    if (!fits(record) || is_sparse(record)) return false;
    const Cells cells = cells_of(record);
    return (cells.words != 0 && cells.words >= cells.values) || is_numbered_header(record);
  }

  // The first line of names in the last block that has one.
  std::optional<std::size_t> header_above(std::size_t top, std::size_t data) const {
    std::optional<std::size_t> header;
    bool is_new_block = true;
    for (std::size_t at = top; at < data && (may_skip_ || at == top); ++at) {
      if (records_[at].is_blank() || records_[at].cells.size() == 1) is_new_block = is_new_block || !fits(records_[at]);
      if (is_names(records_[at]) && is_new_block && !(header && are_units(records_[at]))) {
        header = at;
        is_new_block = false;
      }
    }
    return header;
  }

  bool are_units(const SampledRecord& record) const {
    const auto is_unit = [](const Cell& cell) {
      const std::string_view text = without_padding(cell.content);
      return text.empty() || (text.starts_with('(') && text.ends_with(')')) ||
             (text.starts_with('[') && text.ends_with(']'));
    };
    return std::ranges::all_of(record.cells, is_unit);
  }

  bool continues_header(const SampledRecord& above, const SampledRecord& record) const {
    if (!fits(record)) return false;
    const auto same = [](const Cell& a, const Cell& b) { return a.content == b.content; };
    if (std::ranges::equal(above.cells, record.cells, same) || are_units(record) || is_numbered_header(record, true))
      return true;
    const Cells cells = cells_of(record);
    if (cells.values != 0 || cells.words == 0 || cells.doubtful > cells.words) return false;
    bool fills_a_gap = false;
    bool has_text = false;
    std::set<std::string_view> words;
    for (std::size_t field = 0; field < looks_.size(); ++field) {
      if (record[field].empty()) continue;
      if (is_value(looks_[field])) {
        fills_a_gap = fills_a_gap || above[field].empty();
        words.insert(record[field]);
      } else if (recurs(record, field)) {
        return false;
      } else {
        has_text = true;
      }
    }
    // Over a single column of values, a word is as likely to be dirt.
    return fills_a_gap || (!has_text && looks_.size() > 1 && (words.size() > 1 || record.filled < reach_)) ||
           (words.size() > 1 && cells.doubtful == 0);
  }

  // Names of groups of columns, with gaps between them.
  bool names_groups(const SampledRecord& record) const {
    return fits(record) && (record[0].empty() || (record.filled > 1 && !is_sparse(record))) &&
           (!has_values(record) || record[0].empty());
  }

  TableStart whole_header(std::size_t start, std::size_t top, std::size_t data) const {
    std::size_t end = start + 1;
    while (end < data && end - start < most_header_rows && continues_header(records_[end - 1], records_[end])) ++end;
    while (start > top && end - start < most_header_rows && names_groups(records_[start - 1])) --start;
    return {start, end - start};
  }

  bool has_blank_between(std::size_t from, std::size_t to) const {
    return find(from, std::mem_fn(&SampledRecord::is_blank)) < to;
  }

  // `# x y z` has one field more than its table.
  std::optional<TableStart> commented_header(std::size_t data) const {
    if (data == 0 || !records_[data - 1].has_hash() || records_[data - 1].is_unclosed) return {};
    const SampledRecord& line = records_[data - 1];
    const bool is_alone = line[0].find_first_not_of('#') == std::string_view::npos && line.text.starts_with("# ");
    if (line.cells.size() != sample_.width + (is_alone ? 1 : 0) || has_values(line) || sample_.width == 1) return {};
    return TableStart{data - 1, 1, true};
  }

  TableStart without_plain_header(std::size_t top, std::size_t data) const {
    const SampledRecord& first = records_[top];
    const Cells cells = cells_of(first);
    if (top == data) {
      const bool has_index = first[0].empty() && sample_.width > 1 && body_.back() != &first &&
                             std::ranges::none_of(body_, [](const SampledRecord* row) { return (*row)[0].empty(); });
      if (cells.words != 0 || has_index) return {top};
      return (may_skip_ ? commented_header(data) : std::nullopt).value_or(TableStart{top, 0});
    }
    if (!may_skip_) return {top};
    const bool is_apart = has_blank_between(top, data);
    if (first.filled > 1 && !has_values(first) && (!is_apart || fits(first)) &&
        !(is_sparse(first) && fits(first) && data > top + 1)) {
      const bool is_from_r = first.cells.size() + 1 == sample_.width &&
                             std::ranges::all_of(first.cells, &Cell::is_quoted) && records_[data].cells[0].is_quoted;
      return {top, 1, false, is_from_r};
    }
    if (fits(first) && (!is_sparse(first) || data == top + 1) && cells.values == 0 && !is_apart) return {top};
    const std::size_t start = find(top, [&](const SampledRecord& record) {
      return record.filled > 1 && ((sample_.agrees(record) && !is_sparse(record)) || look_of(record[0]) == looks_[0]) &&
             (is_value(looks_[0]) || sample_.agrees(record)) && !is_comment(record);
    });
    const std::size_t rows = std::min(start, data);
    return commented_header(rows).value_or(TableStart{rows, 0});
  }

  // With no column of values, only its shape can tell a title.
  TableStart among_text(std::size_t top) const {
    std::size_t start = may_skip_ && sample_.width > 1 ? find(top,
                                                              [&](const SampledRecord& record) {
                                                                return sample_.agrees(record) && !is_comment(record) &&
                                                                       (record.reach > 1 || reach_ == 1);
                                                              })
                                                       : top;
    if (start == records_.size()) start = top;
    if (start != top) {
      const SampledRecord& found = records_[start];
      const bool are_titles = std::all_of(&records_[top], &found, [&](const SampledRecord& record) {
        return (record.reach <= 1 && !record.is_unclosed) || is_comment(record);
      });
      const bool is_prose = found.text.find(", ") != std::string_view::npos && records_[top].cells.size() == 1;
      if (!has_blank_between(top, start) && (!are_titles || is_prose || found.filled < reach_)) start = top;
      if (records_[top].cells.size() > sample_.width && records_[top].filled > sample_.width) start = top;
    }
    const SampledRecord& header = records_[start];
    std::size_t recurring = 0;
    for (std::size_t field = 0; field < header.cells.size(); ++field)
      recurring += !header[field].empty() && recurs(header, field) ? 1 : 0;
    if (sample_.agrees(header) && body_.size() >= 3 && recurring > 1 && 2 * recurring >= sample_.width)
      return {start, 0};
    return {start};
  }

  const Sample& sample_;
  const std::vector<SampledRecord>& records_;
  // Some of the last records that have the table's width, the look of each column there, and how far they are filled.
  std::vector<const SampledRecord*> body_;
  std::vector<Look> looks_;
  std::size_t reach_ = 0;
  bool may_skip_;
};

}  // namespace

TableStart guess_table_start(const Sample& sample, bool may_skip) { return HeaderGuess(sample, may_skip).run(); }

}  // namespace graphynx::csv
