#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "formats/csv/styles.hpp"

namespace graphynx::csv {
namespace {

constexpr u8 date_orders[] = {GX_ORDER_DAY_FIRST, GX_ORDER_MONTH_FIRST, GX_ORDER_YEAR_FIRST};

// The dates of one column in one file that need an order.
class OrderedDates {
 public:
  explicit OrderedDates(const Tally& tally) : tally_(tally) {
    u64 most = 0;
    for (const auto& [fit, cells] : tally.counts()) {
      if (fit.date_mark == 0) continue;
      count += cells;
      if (cells > most) std::tie(most, mark) = std::pair(cells, fit.date_mark);
    }
  }

  u64 only(u8 order, u8 other) const { return tally_.only({DType::timestamp, order}, {DType::timestamp, other}); }

  // Whether no other order fits better, but for dirt.
  bool allows(u8 order) const {
    return std::ranges::all_of(date_orders, [&](u8 other) {
      return only(other, order) == 0 || only(order, other) > dirt_ratio * only(other, order);
    });
  }

  // The one order that they allow, or 0.
  u8 order() const {
    std::vector<u8> allowed;
    std::ranges::copy_if(date_orders, std::back_inserter(allowed),
                         [&](u8 order) { return count != 0 && allows(order); });
    if (allowed.size() == 2 && allowed[1] == GX_ORDER_YEAR_FIRST && has_year_last()) allowed.pop_back();
    return allowed.size() == 1 ? allowed[0] : 0;
  }

  bool is_mixed() const {
    return std::ranges::none_of(date_orders, [&](u8 order) { return allows(order); });
  }

  std::string doubt(const std::string& column, const std::string& file) const {
    const bool has_short_years = allows(GX_ORDER_YEAR_FIRST);
    const char* how =
        has_short_years ? "may have the day, the month or the year first" : "may have the day or the month first";
    return fmt::format("the dates in {}{} {}; to read them as dates, give `date_order: {{{}: day_first}}`{}",
                       quote(column), file,
                       is_mixed() ? "have the day first in some rows and the month in others" : how, column,
                       has_short_years ? ", month_first or year_first" : " or month_first");
  }

  u64 count = 0;
  char mark = 0;

 private:
  // `15/03/24` could be in 2015. But years that come first have dashes, as in ISO 8601, or vary less than their days,
  // unless those are the first or last of a month.
  bool has_year_last() const {
    constexpr u32 ends_of_months = 1U << 1 | 15U << 28;
    return mark != '-' && std::popcount(tally_.first_parts) > std::popcount(tally_.last_parts) &&
           (tally_.last_parts & ~ends_of_months) != 0;
  }

  const Tally& tally_;
};

// It is 0 where they disagree.
template <class Key>
void agree_on(std::map<Key, u8>& orders, const Key& key, u8 order) {
  u8& agreed = orders.try_emplace(key, order).first->second;
  if (agreed != order) agreed = 0;
}

}  // namespace

OrderChooser::OrderChooser(const TypeStatistics& statistics, std::span<const u32> columns) : statistics_(statistics) {
  if (const auto& fitted = statistics.source.options.fitted_spelling)
    fitted_ = {fitted->date_order.begin(), fitted->date_order.end()};
  for (std::size_t file = 0; file < statistics.source.files.size(); ++file) {
    for (const u32 column : columns) {
      const OrderedDates dates(statistics.at(file, column));
      if (const u8 order = dates.order(); order != 0) agree_on(orders_, {file, dates.mark}, order);
    }
  }
}

std::vector<FileStyle> OrderChooser::choose(u32 column) const {
  const Source& source = statistics_.source;
  const SourceColumn& given = source.columns[column];
  if (given.given_order != 0) return {source.files.size(), {{.order = given.given_order, .is_sure = true}}};

  std::vector<FileStyle> styles(source.files.size());
  // By the delimiter, and the mark within dates.
  std::map<std::pair<char, char>, u8> lent;
  for (std::size_t file = 0; file < styles.size(); ++file) {
    const OrderedDates dates(statistics_.at(file, column));
    CellStyle& style = styles[file].style;
    style.order = dates.order();
    style.is_sure = style.order != 0 &&
                    dates.only(style.order, style.order == GX_ORDER_DAY_FIRST ? GX_ORDER_MONTH_FIRST
                                                                              : GX_ORDER_DAY_FIRST) >= cells_to_be_sure;
    const auto neighbours = orders_.find({file, dates.mark});
    if (style.order == 0 && neighbours != orders_.end() && neighbours->second != 0 && dates.allows(neighbours->second))
      style.order = neighbours->second;
    if (style.order != 0) agree_on(lent, {delimiter_around(source, file, column), dates.mark}, style.order);
  }
  const auto borrowed = [&](char delimiter, char mark) -> u8 {
    if (const auto found = lent.find({delimiter, mark}); found != lent.end()) return found->second;
    const auto fitted = fitted_.find(given.name);
    const bool suits =
        fitted != fitted_.end() &&
        (source.is_decoded() || source.options.fitted_spelling->delimiter.value_or(delimiter) == delimiter);
    return suits ? static_cast<u8>(fitted->second) : 0;
  };

  for (std::size_t file = 0; file < styles.size(); ++file) {
    const Tally& tally = statistics_.at(file, column);
    const OrderedDates dates(tally);
    if (styles[file].style.order != 0 || dates.count == 0) continue;
    const u8 order = borrowed(delimiter_around(source, file, column), dates.mark);
    if (order != 0 && dates.allows(order)) {
      styles[file].style.order = order;
    } else if (!dates.is_mixed() || !tally.is_most(tally.loosely({DType::timestamp}))) {
      styles[file].doubt = dates.doubt(given.name, styles.size() > 1 ? " of " + source.files[file].name() : "");
    }
  }
  return styles;
}

}  // namespace graphynx::csv
