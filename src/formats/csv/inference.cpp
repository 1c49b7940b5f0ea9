#include "formats/csv/inference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "columns/cells.hpp"
#include "expr/typing.hpp"
#include "formats/csv/styles.hpp"

namespace graphynx::csv {
namespace {

enum class Family : u8 { other, numbers, instants };

Family family_of(const SourceColumn& column, const Tally& tally) {
  if (column.strictness == TypeStrictness::declared)
    return column.type.is_number() ? Family::numbers : (column.type.is_temporal() ? Family::instants : Family::other);
  if (tally.is_most(tally.count([](const Fit& fit) { return fit.fits({DType::timestamp}) || fit.date_mark != 0; })))
    return Family::instants;
  const auto is_number = [](const Fit& fit) {
    return fit.fits({DType::f64, static_cast<u8>(Marks::point)}) ||
           fit.fits({DType::f64, static_cast<u8>(Marks::comma)});
  };
  return tally.values() == 0 || tally.is_most(tally.count(is_number)) ? Family::numbers : Family::other;
}

// The currency of most cells that have one. A few percentages among plain numbers are dirt.
u32 usual_unit(const Tally& tally) {
  std::map<u32, u64> cells_with;
  for (const auto& [fit, cells] : tally.counts()) cells_with[fit.unit] += fit.loosely != 0 ? cells : 0;
  if (cells_with[percent_unit] < cells_with[0]) cells_with.erase(percent_unit);
  cells_with[0] = 0;
  return std::ranges::max_element(cells_with, {}, &std::pair<const u32, u64>::second)->first;
}

// The bits of the readings by which a cell is of that type in that style.
u16 readings_of(const Fit& fit, DType::Id type, const CellStyle& style) {
  if (!DType(type).is_number()) return Reading{type, style.order}.bit();
  if (style.marks != Marks::unknown) return Reading{type, static_cast<u8>(style.marks)}.bit();
  if (fit.has(Fit::has_loose_point) || fit.has(Fit::has_loose_comma)) return 0;
  const bool fits_point = fit.fits({DType::f64, static_cast<u8>(Marks::point)});
  return Reading{type, static_cast<u8>(fits_point ? Marks::point : Marks::comma)}.bit();
}

bool is_of_type(const Fit& fit, DType::Id type, const CellStyle& style) {
  return (fit.loosely & readings_of(fit, type, style)) != 0;
}

// Another currency, or another kind of timestamp, is of the type and still does not fit.
bool fits_in(const Fit& fit, DType::Id type, const CellStyle& style) {
  const bool suits_zones = !fit.has(style.zones == Zones::always ? Fit::lacks_zone : Fit::has_zone);
  return is_of_type(fit, type, style) && suits_zones && (fit.unit == 0 || fit.unit == style.unit);
}

// Of one column, over all its files.
class ColumnInference {
 public:
  ColumnInference(const TypeStatistics& statistics, u32 index, const Tally& whole, std::vector<FileStyle>& styles)
      : statistics_(statistics), index_(index), whole_(whole), styles_(styles) {}

  SourceColumn run() && {
    const SourceColumn& given = statistics_.source.columns[index_];
    column_ = {given.name, given.type, given.strictness};
    column_.given_marks = given.given_marks;
    column_.given_order = given.given_order;
    column_.is_zone_open = given.is_zone_open;
    column_.is_fixed = given.is_fixed;
    if (given.is_fixed) column_.refusal = given.refusal;
    column_.width = given.width;
    if (column_.width != 1 && column_.refusal.empty())
      column_.refusal = fmt::format("the column {} is {}, and only Parquet, Arrow and npy hold tensors",
                                    quote(column_.name), column_.column_type().to_string());
    finish_styles();
    if (given.strictness == TypeStrictness::declared) {
      if (given.is_zone_open) column_.type = timestamp_kind();
      return std::move(column_);
    }
    choose_type();
    // Cells such as `-` alone leave the type to any column that this one meets.
    const u64 filled = whole_.values() == whole_.with(Fit::is_placeholder) ? 0 : whole_.values();
    column_.filled_share = static_cast<double>(filled) / static_cast<double>(std::max<u64>(statistics_.records, 1));
    return std::move(column_);
  }

 private:
  template <class Test>
  u64 count(const Test& test) const {
    u64 cells = 0;
    for (std::size_t file = 0; file < styles_.size(); ++file)
      cells += statistics_.at(file, index_).count([&](const Fit& fit) { return test(fit, styles_[file]); });
    return cells;
  }

  const DType& timestamp_kind() const {
    return whole_.with(Fit::has_zone) > whole_.with(Fit::lacks_zone) ? utc_timestamp() : local_timestamp();
  }

  // A kind that the user names works as a cast. A kind that a fit has found does not.
  Zones zones() const {
    const bool is_named = column_.strictness == TypeStrictness::declared && !column_.is_zone_open;
    if (is_named && (!column_.is_fixed || column_.type.is_plain_timestamp())) return Zones::either;
    const bool is_past_help =
        !statistics_.source.can_reread() && whole_.with(Fit::has_zone) + whole_.with(Fit::lacks_zone) == 0;
    if (!is_named && is_past_help) return Zones::either;
    return (is_named ? column_.type : timestamp_kind()).has_zone() ? Zones::always : Zones::never;
  }

  void finish_styles() {
    const Zones zones_of_all = zones();
    const u32 unit = usual_unit(whole_);
    const CellStyle* telling = nullptr;
    for (std::size_t file = 0; file < styles_.size(); ++file) {
      CellStyle& style = styles_[file].style;
      style.zones = zones_of_all;
      style.unit = unit;
      if (column_.note.empty()) column_.note = styles_[file].doubt;
      const auto needs_style = [](const Fit& fit) { return fit.has(Fit::is_local) || fit.has(Fit::is_fraction); };
      if (statistics_.at(file, index_).count(needs_style) == 0) continue;
      if (telling != nullptr && ((telling->marks == Marks::comma) != (style.marks == Marks::comma) ||
                                 (telling->order != 0 && style.order != 0 && telling->order != style.order)))
        column_.has_many_styles = true;
      if (telling == nullptr || (telling->marks == Marks::plain && telling->order == 0)) telling = &style;
    }
    column_.is_ambiguous = !column_.note.empty();
    column_.style = telling != nullptr ? *telling : styles_[0].style;
    column_.style.is_sure = std::ranges::all_of(styles_, [](const FileStyle& each) { return each.style.is_sure; });
    column_.has_thousands = whole_.only({DType::f64, static_cast<u8>(Marks::point)}, {DType::f64}) != 0;
  }

  bool is_exact(const Fit& fit, DType::Id type, const FileStyle& file) const {
    return (fit.exactly & readings_of(fit, type, file.style)) != 0 && fits_in(fit, type, file.style) &&
           !(file.may_be_lists && fit.has(Fit::may_be_list)) && (!fit.has(Fit::has_bare_exponent) || has_fractions_);
  }

  DType type_for(DType::Id id) const { return id == DType::timestamp ? timestamp_kind() : DType(id); }

  void choose_type() {
    column_.type = DType::text;
    column_.strictness = TypeStrictness::guessed;
    const u64 values = whole_.values();
    if (values == 0) {
      column_.type = DType::i64;
      column_.alternatives = {DType::text, local_timestamp(), utc_timestamp(), DType::boolean, DType::time};
      return;
    }
    if (column_.is_ambiguous) return;
    has_fractions_ = whole_.with(Fit::is_fraction) != 0;
    // From the narrowest.
    constexpr DType::Id types[] = {DType::boolean, DType::i64, DType::f64, DType::date, DType::timestamp, DType::time};
    const auto cells_of = [&](DType::Id type) {
      return count([&](const Fit& fit, const FileStyle& file) { return is_of_type(fit, type, file.style); });
    };
    for (const DType::Id type : types) {
      if (count([&](const Fit& fit, const FileStyle& file) { return is_exact(fit, type, file); }) != values) continue;
      column_.type = type_for(type);
      return describe_cells(type);
    }
    const DType::Id most = std::ranges::max(types, {}, cells_of);
    if (!whole_.is_most(cells_of(most))) return;
    // Where they are the rule, and letters stand in other cells too, `1E5` and `2E3` are codes.
    const bool has_letters = cells_of(most) + whole_.with(Fit::is_placeholder) != values;
    if (has_letters && !has_fractions_ && 2 * whole_.with(Fit::has_bare_exponent) > cells_of(most)) return;
    column_.alternatives = {type_for(most)};
    describe_cells(most);
    // Identifiers are never rounded: an f64 would make different ones equal.
    if (most == DType::f64 && cells_of(most) == cells_of(DType::i64) + whole_.with(Fit::is_huge)) {
      column_.alternatives = {whole_.with(Fit::is_unsigned) != 0 ? DType::u64 : DType::i64};
      column_.is_dirty = column_.is_dirty || whole_.with(Fit::is_huge) != whole_.with(Fit::is_unsigned);
    }
    if (whole_.with(Fit::has_nanoseconds) != 0)
      column_.note =
          fmt::format("{} has nanoseconds, so it is text; declared or used as a timestamp, it keeps microseconds",
                      quote(column_.name));
  }

  void describe_cells(DType::Id type) {
    const auto any = [&](const auto& test) {
      return count([&](const Fit& fit, const FileStyle& file) {
               return fits_in(fit, type, file.style) && test(fit, file);
             }) != 0;
    };
    column_.is_dirty =
        count([&](const Fit& fit, const FileStyle& file) { return !fits_in(fit, type, file.style); }) != 0;
    column_.has_codes = any([&](const Fit& fit, const FileStyle& file) {
      if (is_exact(fit, type, file)) return false;
      if (DType(type).is_number()) return !fit.has(Fit::has_symbols);
      // The version 2024.1.5 looks like a date.
      return fit.has(Fit::has_nanoseconds) || (type == DType::date && fit.date_mark == 0);
    });
    const auto is_long_clock = [](const Fit& fit) { return fit.loosely == 0 && fit.has(Fit::sorts_as_text); };
    column_.has_codes = column_.has_codes || (type == DType::time && whole_.count(is_long_clock) != 0);
    column_.has_one_width =
        whole_.has_one_width() && !any([](const Fit& fit, const FileStyle&) { return !fit.has(Fit::sorts_as_text); });
    column_.has_local_spelling = any([](const Fit& fit, const FileStyle& file) {
      return fit.has(Fit::is_local) || (file.style.marks == Marks::comma && fit.has(Fit::has_loose_point));
    });
  }

  const TypeStatistics& statistics_;
  u32 index_;
  const Tally& whole_;
  std::vector<FileStyle>& styles_;
  SourceColumn column_;
  bool has_fractions_ = false;
};

// Files that are alike share their styles, and one that is as its columns say needs none.
void share_styles(std::vector<std::vector<CellStyle>> by_file, Source& source) {
  std::shared_ptr<const std::vector<CellStyle>> last;
  for (std::size_t file = 0; file < by_file.size(); ++file) {
    if (std::ranges::equal(by_file[file], source.columns, {}, {}, &SourceColumn::style)) {
      source.files[file].styles = nullptr;
      continue;
    }
    if (!last || *last != by_file[file])
      last = std::make_shared<const std::vector<CellStyle>>(std::move(by_file[file]));
    source.files[file].styles = last;
  }
}

}  // namespace

void infer_types(const TypeStatistics& statistics, Source& source) {
  const std::size_t files = source.files.size();
  std::vector<Tally> wholes;
  std::vector<Family> families;
  std::vector<u32> numbers;
  std::vector<u32> instants;
  for (u32 index = 0; index < source.columns.size(); ++index) {
    const Family family =
        families.emplace_back(family_of(source.columns[index], wholes.emplace_back(statistics.whole(index))));
    if (family != Family::other) (family == Family::numbers ? numbers : instants).push_back(index);
  }
  const MarkChooser marks(statistics, numbers);
  const OrderChooser orders(statistics, instants);

  std::vector<SourceColumn> columns;
  columns.reserve(source.columns.size());
  std::vector<std::vector<CellStyle>> by_file(files);
  for (u32 index = 0; index < source.columns.size(); ++index) {
    const SourceColumn& given = source.columns[index];
    std::vector<FileStyle> styles(files, {{given.given_marks.value_or(Marks::plain), given.given_order}});
    if (families[index] != Family::other)
      styles = families[index] == Family::numbers ? marks.choose(index) : orders.choose(index);
    columns.push_back(ColumnInference(statistics, index, wholes[index], styles).run());
    for (std::size_t file = 0; file < files; ++file) by_file[file].push_back(styles[file].style);
  }
  source.columns = std::move(columns);
  share_styles(std::move(by_file), source);
}

}  // namespace graphynx::csv
