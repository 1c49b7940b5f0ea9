#include "formats/stored/conversion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "base/utf8.hpp"
#include "columns/json_text.hpp"
#include "columns/lists.hpp"
#include "expr/clocks.hpp"
#include "expr/typing.hpp"
#include "formats/csv/slow_path.hpp"

namespace graphynx::stored {
namespace {

constexpr const char* calendar_hint = "keep to the years 0 to 9999";

std::optional<u64> whole_word(i128 value, const DType& to) {
  const IntegerRange range = range_of(to);
  return value >= range.min && value <= static_cast<i128>(range.max) ? std::optional(static_cast<u64>(value))
                                                                     : std::nullopt;
}

std::optional<u64> convert_instant(const DType& from, u64 word, const DType& to) {
  if (from.has_zone() && to.has_zone()) return word;
  if (from == DType::date) word *= GX_MICROS_PER_DAY;
  if (to.has_zone()) return instant_of_clock(word, to.time_zone());
  const std::optional<u64> clock = from.has_zone() ? clock_of_instant(word, from.time_zone()) : word;
  if (!clock || to == DType::timestamp) return clock;
  const auto micros = static_cast<i64>(*clock);
  return micros % GX_MICROS_PER_DAY == 0 ? std::optional<u64>(micros / GX_MICROS_PER_DAY) : std::nullopt;
}

void check_categories(const Column& texts, const SourceColumn& wanted, std::vector<Flaw>& flaws) {
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (texts.valid[row] != 0 && !wanted.type.rank_of(texts.text(row)))
      flaws.push_back({row, quote(texts.text(row)), fmt::format("declare {} as text", wanted.name)});
  }
}

// `is_exact` forbids rounding an integer, which the user has not asked for.
std::optional<u64> convert_word(const DType& from, u64 word, const DType& to, bool is_exact) {
  const i128 whole = from.is_unsigned() ? i128{word} : i128{static_cast<i64>(word)};
  const bool is_whole = from.is_integer() || from == DType::boolean;
  if (from.is_temporal()) return convert_instant(from, word, to);
  if (is_whole && to.is_integer()) return whole_word(whole, to);
  if (from.is_float() && to.is_integer()) {
    const f64 value = float_of_word(from, word);
    return std::fabs(value) < 0x1p65 && value == std::floor(value) ? whole_word(static_cast<i128>(value), to)
                                                                   : std::nullopt;
  }
  if (from != DType::decimal && to.is_float()) {
    const f64 value = is_whole ? static_cast<f64>(whole) : float_of_word(from, word);
    const u64 rounded = word_of_float(to, value);
    const bool overflows = std::isinf(float_of_word(to, rounded)) && !std::isinf(value);
    return overflows || (is_exact && is_whole && static_cast<i128>(value) != whole) ? std::nullopt
                                                                                    : std::optional(rounded);
  }
  return parse_word(to, format_value(from == DType::boolean && to != from ? DType::u8 : from, {word}),
                    TypeStrictness::declared);
}

Column parsed(const Column& texts, const SourceColumn& to, const CsvDialect& dialect, std::vector<Flaw>& flaws) {
  Column column(to.type);
  column.resize(texts.size());
  Arena arena;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const csv::Cell cell{texts.valid[row] != 0 ? texts.text(row) : "", false, true};
    const std::optional<csv::CellValue> value = csv::convert_cell(cell, to, to.style, dialect, arena);
    if (!value) flaws.push_back({row, quote(cell.content), csv::remedy_for(to, to.style, cell)});
    column.valid[row] = value && value->is_valid ? 1 : 0;
    if (value) store_words(column, row, 1, 1, &value->word);
  }
  return column;
}

Column tensors_as_text(const Column& tensors) {
  const Vector view = view_of(tensors, 0, tensors.size());
  Column texts(DType::text);
  for (std::size_t row = 0; row < tensors.size(); ++row) {
    std::string text;
    append_json_cell(text, view, row);
    texts.append_text(text, tensors.valid[row] != 0);
  }
  return texts;
}

Column converted_lists(const Column& from, const SourceColumn& to, const CsvDialect& dialect,
                       std::vector<Flaw>& flaws) {
  Column elements(from.dtype == DType::list ? from.dtype.element() : from.dtype);
  std::vector<std::pair<u64, u64>> ranges;
  for (std::size_t row = 0; row < from.size(); ++row) {
    const std::size_t start = elements.size();
    if (from.dtype == DType::list) {
      unpack_list(from.text(row), elements);
    } else {
      elements.resize(start + from.width);
    }
    ranges.emplace_back(start, elements.size());
  }
  if (from.dtype != DType::list) elements.data = from.data;
  SourceColumn wanted = to;
  wanted.type = to.type.element();
  std::vector<Flaw> own;
  if (elements.dtype != wanted.type) elements = convert(elements, wanted, dialect, own);
  return pack_lists(elements, ranges, from.valid, std::move(own), flaws);
}

Column lists_as_tensors(const Column& lists, std::size_t width, std::vector<Flaw>& flaws) {
  Column tensors(lists.dtype.element());
  for (std::size_t row = 0; row < lists.size(); ++row) {
    if (lists.valid[row] != 0) unpack_list(lists.text(row), tensors);
    const std::size_t length = tensors.size() - row * width;
    if (lists.valid[row] != 0 && length != width) {
      flaws.push_back(
          {row, fmt::format("a list of length {}", length), fmt::format("give each row {} elements", width)});
    } else if (lists.valid[row] != 0 && std::ranges::count(std::span(tensors.valid).last(width), 0) != 0) {
      flaws.push_back(null_element(row, tensors.dtype));
    }
    tensors.resize((row + 1) * width);
  }
  tensors.width = width;
  tensors.valid = lists.valid;
  return tensors;
}

}  // namespace

std::optional<DType> type_for_both(const DType& a, const DType& b) {
  if (a == b) return a;
  if (a == DType::list && b == DType::list) {
    const std::optional<DType> element = type_for_both(a.element(), b.element());
    return element ? std::optional(DType::make_list(*element)) : std::nullopt;
  }
  if (a.is_number() != b.is_number()) return {};
  if (a.is_number() && a.is_float() != b.is_float()) return DType::f64;
  const ExprPtr both[] = {make_column(0, "", a), make_column(0, "", b)};
  const std::optional<DType> common = common_type(both);
  return a.is_enum() && common && !common->is_enum() ? std::nullopt : common;
}

bool can_convert(const DType& from, const DType& to) {
  if (to == DType::list) return from == DType::list && can_convert(from.element(), to.element());
  if (to.is_temporal() || to == DType::time)
    return from == DType::text || from.id() == to.id() || (from.is_temporal() && to.is_temporal());
  return to.is_enum() || can_cast(from, to);
}

bool can_read_as(const StoredTable::Field& field, const SourceColumn& wanted) {
  if (!field.type) return true;
  if (*field.type == DType::list && wanted.width != 1) return can_convert(field.type->element(), wanted.type);
  if (field.width != 1 && wanted.type.is_variable()) return can_convert(DType::make_list(*field.type), wanted.type);
  return field.width == wanted.width && can_convert(*field.type, wanted.type);
}

Column convert(const Column& from, const SourceColumn& to, const CsvDialect& dialect, std::vector<Flaw>& flaws) {
  if (to.type == DType::text) return from.width == 1 ? formatted_as_text(from) : tensors_as_text(from);
  if (to.type == DType::list) return converted_lists(from, to, dialect, flaws);
  if (from.dtype == DType::list) {
    Column tensors = lists_as_tensors(from, to.width, flaws);
    return tensors.dtype == to.type ? std::move(tensors) : convert(tensors, to, dialect, flaws);
  }
  if (from.dtype == DType::text) return parsed(from, to, dialect, flaws);

  std::vector<u64> words(from.size() * from.width);
  load_words(from, 0, 1, words.size(), words.data());
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t row = at / from.width;
    const std::optional<u64> word =
        from.valid[row] != 0 ? convert_word(from.dtype, words[at], to.type, to.is_stored) : 0;
    if (!word)
      flaws.push_back(
          {row, describe(from.dtype, {words[at]}), fmt::format("declare {} as {}", to.name, from.dtype.name())});
    words[at] = word.value_or(0);
  }
  Column column(to.type, from.width);
  column.resize(from.size());
  column.valid = from.valid;
  store_words(column, 0, 1, words.size(), words.data());
  return column;
}

Column read_as(StoredTable::Slice& slice, std::size_t index, const SourceColumn& wanted, const CsvDialect& dialect,
               std::vector<Flaw>& flaws) {
  Column column = slice.read(index, wanted, flaws);
  for (const Flaw& flaw : flaws) column.valid[flaw.row] = 0;
  const bool is_text = column.dtype == DType::text && wanted.type == DType::text;
  // Their words are the same.
  if (column.dtype.has_zone() && wanted.type.has_zone()) column.dtype = wanted.type;
  if (!is_text && column.dtype != wanted.type) {
    column = convert(column, wanted, dialect, flaws);
  } else if (is_text && dialect.nulls) {
    for (std::size_t row = 0; row < column.size(); ++row)
      column.valid[row] &= std::ranges::count(*dialect.nulls, column.text(row)) == 0 ? 1 : 0;
  }
  column.dtype = wanted.type;
  if (wanted.type.is_enum() && !wanted.is_stored && !wanted.is_fixed) check_categories(column, wanted, flaws);
  for (const Flaw& flaw : flaws) column.valid[flaw.row] = 0;
  return column;
}

Flaw null_element(std::size_t row, const DType& element) {
  return {row, "a null among its elements", fmt::format("declare the column as a list: \"{}[]\"", element.name())};
}

Column pack_lists(const Column& elements, std::span<const std::pair<u64, u64>> ranges, std::span<const u8> valid,
                  std::vector<Flaw> element_flaws, std::vector<Flaw>& flaws) {
  std::ranges::stable_sort(element_flaws, {}, &Flaw::row);
  Column lists(DType::make_list(elements.dtype));
  ListBuilder list;
  for (std::size_t row = 0; row < ranges.size(); ++row) {
    const auto [start, end] = valid[row] != 0 ? ranges[row] : std::pair<u64, u64>();
    list.add_rows(elements, start, end - start);
    const auto flaw = std::ranges::lower_bound(element_flaws, start, {}, &Flaw::row);
    if (flaw != element_flaws.end() && flaw->row < end)
      flaws.push_back({row, "a list with " + flaw->value, flaw->hint});
    if (!list.fits()) flaws.push_back({row, "a list of 256 MiB or more", "leave the column out"});
    lists.append_text(list.finish(), valid[row] != 0);
  }
  return lists;
}

void to_microseconds(Column& column, i64 nanoseconds, bool may_truncate, std::vector<Flaw>& flaws) {
  const bool is_instant = column.dtype == DType::timestamp;
  const i64 factor = std::max<i64>(nanoseconds / 1000, 1);
  const bool is_time = column.dtype == DType::time;
  const i64 least = (is_instant ? GX_FIRST_DAY * GX_MICROS_PER_DAY : (is_time ? 0 : INT64_MIN)) / factor;
  const i64 most =
      (is_instant ? (GX_LAST_DAY + 1) * GX_MICROS_PER_DAY - 1 : (is_time ? GX_MICROS_PER_DAY - 1 : INT64_MAX)) / factor;
  const std::span<i64> values = column.data_as<i64>();
  const std::span<const u8> valid = column.valid;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const i64 given = valid[row] != 0 ? values[row] : 0;
    const i64 count = nanoseconds == 1 ? gx_floor_divide(given, 1000) : given;
    const bool fits = count >= least && count <= most;
    values[row] = fits ? count * factor : 0;
    if (fits && nanoseconds == 1 && !may_truncate && given % 1000 != 0) {
      flaws.push_back({row, fmt::format("{} and {} ns", describe(column, row), gx_floor_remainder(given, 1000)),
                       fmt::format("graphynx keeps microseconds, and this value has nanoseconds; declare the column as "
                                   "{} in the read's `types` to drop them",
                                   DType(column.dtype.id()).name())});
    } else if (!fits) {
      flaws.push_back({row, fmt::format("{} units of {} ns", given, nanoseconds),
                       is_time ? "a time of day is less than 24 hours" : calendar_hint});
    }
  }
}

void check_days(const Column& dates, std::vector<Flaw>& flaws) {
  const std::span<const i32> days = dates.data_as<i32>();
  for (std::size_t row = 0; row < days.size(); ++row) {
    if ((days[row] < GX_FIRST_DAY || days[row] > GX_LAST_DAY) && dates.valid[row] != 0)
      flaws.push_back({row, fmt::format("day {} after 1970", days[row]), calendar_hint});
  }
}

void check_utf8(Column& texts, std::vector<Flaw>& flaws) {
  const std::string_view all(texts.data.data(), texts.data.size());
  u8 bits = 0;
  for (const char byte : all) bits |= static_cast<u8>(byte);
  const auto cuts_character = [&](u64 offset) { return offset < all.size() && gx_continues_code(all[offset]); };
  if (all.size() <= GX_MAX_TEXT_SIZE &&
      (bits < 0x80 || (is_utf8(all) && std::ranges::none_of(texts.offsets, cuts_character))))
    return;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = texts.text(row);
    const bool is_long = text.size() > GX_MAX_TEXT_SIZE;
    if (texts.valid[row] == 0 || (!is_long && is_utf8(text))) continue;
    flaws.push_back(
        {row, quote(text) + (is_long ? ", which is 256 MiB or more" : ", which is not UTF-8"), "leave the column out"});
    texts.valid[row] = 0;
  }
}

}  // namespace graphynx::stored
