#include "formats/csv/table_body.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/portable.hpp"
#include "base/strings.hpp"
#include "columns/cells.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t most_rows = 30;

std::optional<double> plain_number(std::string_view text) {
  const std::optional<u64> word = parse_cell(DType::f64, text, TypeStrictness::relied_on, {Marks::plain});
  return word ? std::optional(gx_bits_f64(*word)) : std::nullopt;
}

}  // namespace

bool is_placeholder(std::string_view text) {
  constexpr std::string_view known[] = {
      "-",       "--",        "---",           "?",          "??",      ".",        "..",       "...",     ":",
      "*",       "**",        "[x]",           "[c]",        "[z]",     "[u]",      "n.a.",     "n.d.",    "nd",
      "nil",     "tbd",       "tba",           "unknown",    "missing", "error",    "err",      "bad",     "invalid",
      "pending", "no data",   "not available", "suppressed", "absent",  "withheld", "redacted", "not set", "not known",
      "n/d",     "n/k",       "w/o",           "dnf",        "–",       "—",        "(none)",   "(blank)", "(null)",
      "(empty)", "(not set)", "(unknown)"};
  return text.size() < 16 && (std::ranges::count(known, to_lower(text)) != 0 || text.starts_with('<') ||
                              text.starts_with('>') || (text.starts_with('#') && text.ends_with('!')));
}

bool has_values(const SampledRecord& record) {
  return std::ranges::any_of(record.cells, [](const Cell& cell) { return is_value(look_of(cell.content)); });
}

TableBody::TableBody(const Sample& sample) : sample_(sample), looks_(sample.width, Look::text) {
  for (const SampledRecord& record : sample.records) {
    if (sample.agrees(record) && !is_comment(record)) rows_.push_back(&record);
  }
  rows_.erase(rows_.begin(),
              rows_.end() - static_cast<std::ptrdiff_t>(rows_.size() == 1 ? 1 : std::min(rows_.size() / 2, most_rows)));
  for (const SampledRecord* row : rows_) reach_ = std::max(reach_, row->reach);
  while (margin_ + 1 < reach_ &&
         std::ranges::all_of(rows_, [&](const SampledRecord* row) { return label_of(*row).empty(); }))
    ++margin_;
  for (std::size_t field = 0; field < sample.width; ++field) looks_[field] = usual_look(field);
}

Look TableBody::usual_look(std::size_t field) const {
  std::array<std::size_t, 6> counts{};
  for (const SampledRecord* row : rows_)
    ++counts.at(static_cast<int>(is_placeholder((*row)[field]) ? Look::null : look_of((*row)[field])));
  for (const Look look : {Look::number, Look::instant, Look::flag}) {
    if (counts.at(static_cast<int>(look)) > counts.at(static_cast<int>(Look::text))) return look;
  }
  return Look::text;
}

std::span<const SampledRecord> TableBody::records_below(const SampledRecord& record) const {
  return std::span(sample_.records).subspan(&record - sample_.records.data() + 1);
}

bool TableBody::recurs(const SampledRecord& record, std::size_t field) const {
  return std::ranges::any_of(
      rows_, [&](const SampledRecord* row) { return (*row)[field] == record[field] && row->hash != record.hash; });
}

TableBody::Cells TableBody::cells_of(const SampledRecord& record) const {
  Cells cells;
  for (std::size_t field = 0; field < width(); ++field) {
    if (!is_value(looks_[field])) continue;
    const std::string_view text = record[field];
    const Look look = look_of(text);
    if (look == Look::empty) ++cells.empty;
    if (look == Look::empty || look == Look::null) continue;
    const bool is_doubtful = is_placeholder(text) ||
                             (look == Look::text && gx_digit_at(as_text(text), 0) && !text.starts_with("00")) ||
                             recurs(record, field);
    ++(look == looks_[field] ? cells.values : (is_doubtful ? cells.doubtful : cells.words));
  }
  return cells;
}

bool TableBody::is_comment(const SampledRecord& record) const {
  if (!record.has_hash() || record.text.starts_with("# of ")) return false;
  if (record.filled > 1 && gx_digit_at(as_text(record.text), 1)) return false;
  const bool has_words = record.text.starts_with("# ") && record.text.find_first_of(",;|\t") != 2;
  if (width() == 1) return has_words && &record != &sample_.records.back();
  return !sample_.agrees(record) || has_words || record.text.starts_with("##") || record.reach == 1;
}

bool TableBody::fits(const SampledRecord& record) const {
  return !record.is_unclosed && record.filled != 0 && record.reach <= width() && record.cells.size() >= reach_ &&
         !is_comment(record);
}

bool TableBody::is_sparse(const SampledRecord& record) const {
  return record.reach <= margin_ + 2 && record.reach < reach_ && !label_of(record).empty();
}

bool TableBody::is_unlabelled(const SampledRecord& record) const {
  const auto lacks_label = [&](const SampledRecord* row) { return label_of(*row).empty() || label_of(*row) == "-"; };
  return width() > 1 && lacks_label(&record) && std::ranges::none_of(rows_, lacks_label);
}

std::vector<double> TableBody::numbers_of(const SampledRecord& record) const {
  std::vector<double> numbers;
  for (std::size_t field = 0; field < width(); ++field) {
    if (!is_value(looks_[field]) || look_of(record[field]) != looks_[field]) continue;
    const std::optional<double> number = plain_number(record[field]);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

bool TableBody::has_foreign_numbers(const SampledRecord& record) const {
  for (std::size_t field = 0; field < width(); ++field) {
    const std::optional<double> own = looks_[field] == Look::number ? plain_number(record[field]) : std::nullopt;
    if (!own) continue;
    bool is_far = true;
    bool differs_in_kind = record[field].find('.') == std::string_view::npos;
    for (const SampledRecord* row : rows_) {
      if (look_of((*row)[field]) != Look::number) continue;
      const std::optional<double> other = plain_number((*row)[field]);
      is_far = is_far && other &&
               (std::fabs(*own) > 10 * std::fabs(*other) + 10 || std::fabs(*other) > 10 * std::fabs(*own) + 100);
      differs_in_kind = differs_in_kind && (!other || (*row)[field].find('.') != std::string_view::npos);
    }
    if (!is_far && !differs_in_kind) return false;
  }
  return true;
}

bool TableBody::is_series(const SampledRecord& record, bool only_years) const {
  const std::vector<double> numbers = numbers_of(record);
  const bool are_years = std::ranges::all_of(
      numbers, [](double number) { return number >= 1800 && number <= 2150 && number == std::floor(number); });
  if (are_years || only_years || numbers.size() < 3) return are_years && !numbers.empty();
  const bool rises = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  if (numbers.size() >= 8) return rises || std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end();
  const auto is_uneven = [&](double a, double b) {
    return std::fabs(b - a - (numbers[1] - numbers[0])) > 1e-9 * std::fabs(b);
  };
  return rises && std::ranges::adjacent_find(numbers, is_uneven) == numbers.end();
}

// It takes some rows to tell that a steady series is no row.
bool TableBody::has_numbers_for_names(const SampledRecord& record) const {
  const auto is_other_series = [&](const SampledRecord* row) {
    return row->hash != record.hash && is_series(*row, false);
  };
  const bool has_label = looks_[margin_] == Look::text && !label_of(record).empty();
  return !rows_.empty() && rows_.back() != &record && is_series(record, rows_.size() < 2 && !has_label) &&
         std::cmp_less(4 * std::ranges::count_if(rows_, is_other_series), rows_.size());
}

bool TableBody::is_data(const SampledRecord& record) const {
  if (!sample_.agrees(record) || is_comment(record) || is_sparse(record)) return false;
  const Cells cells = cells_of(record);
  return cells.values > cells.words && !has_numbers_for_names(record);
}

}  // namespace graphynx::csv
