// A sum can match by chance, as in 1, 2, 3, and a firm can be called Total. So the matches are weighed: each addend
// past the second and each digit of the sum makes chance less likely, and a label or a gap in the row lowers the bar.

#include "formats/csv/totals.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/portable.hpp"
#include "base/strings.hpp"
#include "columns/cells.hpp"
#include "formats/csv/sample.hpp"

namespace graphynx::csv {
namespace {

// The rows whose labels are looked at, and after which a hopeless test ends.
constexpr u64 studied_rows = 64;

constexpr std::string_view weak_words[] = {"sum", "all", "overall"};
constexpr std::string_view total_words[] = {"total",          "totals",
                                            "subtotal",       "subtotals",
                                            "summe",          "zwischensumme",
                                            "gesamt",         "insgesamt",
                                            "gesamtergebnis", "gesamtsumme",
                                            "totale",         "totaal",
                                            "subtotaal",      "totaux",
                                            "totales",        "totalt",
                                            "somme",          "suma",
                                            "summa",          "razem",
                                            "celkem",         "toplam",
                                            "итого",          "Итого",
                                            "ИТОГО",          "Всего",
                                            "合計",           "合计",
                                            "小計",           "小计",
                                            "総計",           "总计",
                                            "합계",           "Σ"};

std::optional<double> finite_number(std::string_view text, Marks marks) {
  const std::optional<u64> word = parse_cell(DType::f64, text, TypeStrictness::declared, {marks});
  return word && std::isfinite(gx_bits_f64(*word)) ? std::optional(gx_bits_f64(*word)) : std::nullopt;
}

// With a decimal point, and with a decimal comma.
std::array<std::optional<double>, 2> readings_of(std::string_view text) {
  const std::optional<double> with_point = finite_number(text, Marks::point);
  const bool has_mark = std::ranges::any_of(text, [](char byte) { return byte == '.' || byte == ','; });
  return {with_point, has_mark ? finite_number(text, Marks::comma) : with_point};
}

// The place of the last digit that is not zero: 100 for 1200, and 0.01 for 1.25.
double last_place_of(double number) {
  double place = std::pow(10.0, std::floor(std::log10(std::fabs(number))));
  for (int digits = 1; digits < 12 && std::fabs(std::remainder(number, place)) > 1e-13 * std::fabs(number); ++digits)
    place /= 10;
  return place;
}

int digits_of(double number) {
  return number == 0 ? 0 : 1 + static_cast<int>(std::log10(std::fabs(number) / last_place_of(number)) + 1e-9);
}

}  // namespace

TotalLabel total_label_of(std::string_view text) {
  TotalLabel label = TotalLabel::none;
  if (text.size() > 40) return label;
  const std::string lower = to_lower(text);
  constexpr std::string_view gaps = " :*()-_.=/";
  std::size_t words = 0;
  for (std::size_t at = 0; (at = lower.find_first_not_of(gaps, at)) != std::string::npos; ++words) {
    const std::string_view word = std::string_view(lower).substr(at, lower.find_first_of(gaps, at) - at);
    if (std::ranges::count(total_words, word) != 0) label = TotalLabel::among_words;
    if (std::ranges::count(weak_words, word) != 0) label = std::max(label, TotalLabel::weak);
    at += word.size();
  }
  if (words != 1 || label == TotalLabel::none) return label;
  return label == TotalLabel::weak ? TotalLabel::among_words : TotalLabel::plain;
}

struct TotalTest::Findings {
  int matches = 0;
  int mismatches = 0;
  int evidence = 0;
  // The most of any column that matches.
  u64 addends = 0;
  // It could be a total, of rows with subtotals among them or with cells that are withheld.
  bool is_near = false;
  bool is_rounded = false;
};

void TotalTest::Sum::add(std::optional<double> number) {
  if (!number) return void(++unreadable);
  value += *number;
  magnitude += std::fabs(*number);
  least = numbers == 0 ? *number : std::min(least, *number);
  most = numbers == 0 ? *number : std::max(most, *number);
  ++numbers;
  addends += *number != 0 ? 1 : 0;
}

double TotalTest::Sum::largest() const { return std::max(std::fabs(least), std::fabs(most)); }

bool TotalTest::Sum::equals(double total, bool may_be_rounded) const {
  const double error = std::fabs(static_cast<double>(value - total));
  if (error <= 1e-12 * magnitude) return true;
  if (total == 0) return false;
  const double place = std::min(last_place_of(total), 1.0);
  // Each addend may have been rounded after the total was taken.
  if (may_be_rounded && addends >= 2)
    return error <= std::min(place * std::sqrt(static_cast<double>(addends)), std::fabs(total) / 50);
  return error <= place / 2 && digits_of(total) >= 4;
}

bool TotalTest::Sum::could_grow_to_last(double scale) const {
  return std::fabs(*last) > largest() && std::fabs(*last) >= std::fabs(static_cast<double>(value)) * scale / 2;
}

// How unlikely it is that the last number equals this sum by chance.
int TotalTest::Sum::evidence() const {
  const double size = std::fabs(*last);
  const auto is = [&](double times) { return std::fabs(size - times * largest()) <= 1e-9 * size; };
  // These are 1, 2, 3 and 5, 5, 10 and 1, 1, 2, 4, 8, and one number that dwarfs the rest.
  if (addends < 2 || (addends == 2 && is(1.5)) || (addends != 3 && is(2)) || is(1)) return 0;
  // Numbers of both signs often add up to one of their own size.
  if (size < largest()) return std::max(digits_of(size) - 2, 0);
  return static_cast<int>(std::min<u64>(addends, 6)) - 2 + digits_of(size);
}

TotalTest::TotalTest(std::span<const Cell> last_row, bool is_set_off) : is_set_off_(is_set_off) {
  for (const Cell& cell : last_row) {
    if (const TotalLabel kind = total_label_of(cell.content); kind > label_kind_) {
      label_ = fields_.size();
      label_kind_ = kind;
    }
    Field& field = fields_.emplace_back(without_padding(cell.content));
    const auto readings = readings_of(field.last);
    field.sums = {Sum{readings[0]}, Sum{readings[1]}};
  }
}

bool TotalTest::has_numbers() const {
  return std::ranges::any_of(fields_, [](const Field& field) { return field.sums[0].last || field.sums[1].last; });
}

bool TotalTest::add(std::span<const Cell> row) {
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    Field& field = fields_[index];
    const std::string_view text = without_padding(row[index].content);
    field.empty += text.empty() ? 1 : 0;
    if (field.sums[0].last || field.sums[1].last) {
      if (text.empty() || gx_spells_null(as_text(text))) continue;
      const auto readings = readings_of(text);
      field.sums[0].add(readings[0]);
      field.sums[1].add(readings[1]);
      continue;
    }
    field.recurs = field.recurs || text == field.last;
    if (rows_ >= studied_rows) continue;
    field.values += is_value(look_of(text)) ? 1 : 0;
    field.has_same_size = field.has_same_size || text.size() == field.last.size();
  }
  ++rows_;
  if (rows_ < studied_rows || !std::has_single_bit(rows_)) return true;
  return is_labelled() || std::ranges::any_of(fields_, [&](const Field& field) {
           const Sum* sum = sum_of(field);
           return sum != nullptr && sum->could_grow_to_last(1);
         });
}

// Null unless the last row has a number there, and the rows above have mostly numbers or nothing.
const TotalTest::Sum* TotalTest::sum_of(const Field& field) const {
  const auto rank = [&](const Sum& sum) {
    return std::tuple(!sum.last, sum.unreadable, !sum.last || !sum.equals(*sum.last, is_labelled()));
  };
  const Sum& best = field.sums[rank(field.sums[1]) < rank(field.sums[0]) ? 1 : 0];
  return best.last && best.unreadable <= best.numbers ? &best : nullptr;
}

// The last row stands apart: it lacks a cell that all others have, or has a word where they have values.
bool TotalTest::is_marked() const {
  return is_set_off_ || std::ranges::any_of(fields_, [&](const Field& field) {
           if (field.last.empty() || field.last == "-") return field.empty == 0 && !field.recurs;
           return field.values == std::min(rows_, studied_rows) && look_of(field.last) == Look::text;
         });
}

TotalTest::Findings TotalTest::compare() const {
  Findings found;
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const Sum* sum = sum_of(fields_[index]);
    if (sum == nullptr) continue;
    const double last = *sum->last;
    const bool is_row_number = is_labelled() && index < label_ && sum->least == 1 && sum->most == 2 && last == 3;
    if (sum->equals(last, is_labelled()) && !is_row_number) {
      found.matches += sum->addends != 0 ? 1 : 0;
      found.evidence += sum->evidence();
      found.is_rounded = found.is_rounded || !sum->equals(last, false);
      found.addends = std::max(found.addends, sum->addends);
    } else if (sum->least != last || sum->most != last) {
      // A column that is the same in every row, such as the year, counts neither way.
      ++found.mismatches;
      found.is_near = found.is_near || (sum->addends > 3 && sum->equals(2 * last, false) && last > sum->most) ||
                      (sum->unreadable != 0 && last > sum->value && sum->addends >= 2);
    }
  }
  return found;
}

TotalTest::Result TotalTest::result_with_label(const Findings& found) const {
  const std::string label = to_lower(fields_[label_].last);
  const bool is_plain = label == "grand total";
  // Other words can make it a name, as in `Total Recall`.
  const bool may_be_a_name =
      label_kind_ == TotalLabel::among_words && label.find(' ') != std::string::npos && !is_plain;
  const bool is_weak = (label_kind_ == TotalLabel::weak || (may_be_a_name && found.evidence < 3)) && !is_marked();
  const bool is_enough =
      is_weak ? found.evidence >= 3 && !found.is_rounded : found.mismatches == 0 || found.evidence >= 3;
  if (found.matches != 0 && is_enough) return Result::total;
  // Zeros add up too, but tell nothing.
  const bool is_unopposed =
      found.mismatches == 0 && std::ranges::any_of(fields_, [&](const Field& field) {
        return sum_of(field) != nullptr && sum_of(field)->numbers != 0 && *sum_of(field)->last == 0;
      });
  if (label_kind_ == TotalLabel::plain && is_unopposed && !has_label_above()) return Result::doubt;
  return found.addends >= 2 || found.is_near || is_plain ? Result::doubt : Result::row;
}

TotalTest::Result TotalTest::result_without_mark(const Findings& found) const {
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(fields_, [&](const Field& field) { return sum_of(field) == nullptr && test(field); });
  };
  const bool is_dated = any([](const Field& field) { return look_of(field.last) == Look::instant; });
  if (found.mismatches != 0 || is_dated) return found.evidence >= 8 ? Result::doubt : Result::row;
  const bool has_new_label = any([](const Field& field) { return !field.recurs; });
  const bool has_old_label = any([](const Field& field) { return field.recurs && !field.last.empty(); });
  if (found.evidence >= 7 && (has_new_label || !has_old_label) && (found.addends > 2 || found.matches > 1))
    return Result::total;
  const bool has_odd_label = any([](const Field& field) { return !field.has_same_size; });
  const int enough = found.addends == 2 || (has_old_label && !has_new_label) ? 4 : (has_odd_label ? 2 : 3);
  return found.evidence >= enough ? Result::doubt : Result::row;
}

TotalTest::Result TotalTest::result() const {
  if (rows_ == 0) return Result::row;
  const Findings found = compare();
  if (is_labelled()) return result_with_label(found);
  if (!is_marked()) return result_without_mark(found);
  // Columns that do not match may hold means.
  if (found.evidence >= (found.mismatches == 0 ? 3 : 6)) return Result::total;
  return found.evidence >= (found.mismatches == 0 ? 2 : 3) ? Result::doubt : Result::row;
}

// Such as `=SUM(B2:B9)`, which is all that some programs save of a total.
TotalTest::Result TotalTest::result_without_numbers() const {
  const auto is_formula = [](const Field& field) {
    const std::string start = to_lower(field.last.substr(0, 10));
    return start.starts_with("=sum(") || start == "=subtotal(";
  };
  return label_kind_ > TotalLabel::weak && std::ranges::any_of(fields_, is_formula) ? Result::doubt : Result::row;
}

TotalTest::Result TotalTest::estimate(double scale) const {
  int columns = 0;
  int large = 0;
  bool agrees = false;
  for (const Field& field : fields_) {
    const Sum* sum = sum_of(field);
    if (sum == nullptr || sum->addends < 2) continue;
    ++columns;
    if (std::fabs(*sum->last) < 2 * sum->largest() || !sum->could_grow_to_last(is_labelled() ? 1 : scale / 2)) continue;
    ++large;
    agrees = agrees || std::fabs(static_cast<double>(sum->value) * scale - *sum->last) < std::fabs(*sum->last) / 10;
  }
  if (is_labelled() && agrees) return Result::total;
  return large != 0 && (is_labelled() || is_marked() || large == columns || agrees) ? Result::doubt : Result::row;
}

}  // namespace graphynx::csv
