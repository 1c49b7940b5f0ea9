#include "columns/value_text.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>

#include "base/digits.hpp"
#include "base/errors.hpp"
#include "base/portable.hpp"
#include "columns/decimals.hpp"
#include "columns/json_text.hpp"

namespace graphynx {
namespace {

static_assert(static_cast<int>(TypeStrictness::guessed) == GX_GUESSED &&
              static_cast<int>(TypeStrictness::relied_on) == GX_RELIED_ON &&
              static_cast<int>(TypeStrictness::declared) == GX_DECLARED);
static_assert(GX_CELL_TIMESTAMP + static_cast<int>(Zones::never) == GX_CELL_LOCAL &&
              GX_CELL_TIMESTAMP + static_cast<int>(Zones::always) == GX_CELL_ZONED);

template <class T>
std::optional<T> parse_float(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.ends_with(')')) return {};  // fast_float would take `nan(anything)`
  T value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  const bool underflowed = error == std::errc::result_out_of_range && value == 0;
  if (end != text.data() + text.size() || (error != std::errc() && !underflowed)) return {};
  return value;
}

// From 2^53 on, an f64 may drop the last digits of an identifier.
bool is_inexact_integer(std::string_view text, f64 value) {
  return std::fabs(value) >= 0x1p53 && text.find_first_not_of("-0123456789") == std::string_view::npos;
}

std::optional<u64> parse_float_word(const DType& type, std::string_view text, TypeStrictness strictness) {
  if (type == DType::f32) {
    const std::optional<f32> value = parse_float<f32>(text);
    return value ? std::optional<u64>(gx_f32_bits(*value)) : std::nullopt;
  }
  const std::optional<f64> value = parse_float<f64>(text);
  if (!value) return {};
  if (strictness == TypeStrictness::guessed && (gx_looks_like_code(as_text(text)) || is_inexact_integer(text, *value)))
    return {};
  const u64 word = word_of_float(type, *value);
  if (std::isinf(float_of_word(type, word)) && !std::isinf(*value)) return {};
  return word;
}

char* format_two_digits(u32 value, char after, char* out) {
  out[0] = static_cast<char>('0' + value / 10);
  out[1] = static_cast<char>('0' + value % 10);
  out[2] = after;
  return out + 3;
}

char* format_date(i64 days, char* out) {
  const GxCivil civil = gx_civil(days);
  const auto year = static_cast<u32>(civil.year);
  out = format_two_digits(year % 100, '-', format_two_digits(year / 100, 0, out) - 1);
  return format_two_digits(civil.day, 0, format_two_digits(civil.month, '-', out)) - 1;
}

char* format_time(i64 in_day, char* out) {
  const auto seconds = static_cast<u32>(in_day / GX_MICROS_PER_SECOND);
  out = format_two_digits(seconds / 60 % 60, ':', format_two_digits(seconds / 3600, ':', out));
  auto fraction = static_cast<u32>(in_day % GX_MICROS_PER_SECOND);
  out = format_two_digits(seconds % 60, '.', out) - (fraction == 0 ? 1 : 0);
  for (; fraction != 0; fraction = fraction % 100000 * 10) *out++ = static_cast<char>('0' + fraction / 100000);
  return out;
}

char* format_timestamp(i64 micros, bool has_zone, char* out) {
  out = format_date(gx_floor_divide(micros, GX_MICROS_PER_DAY), out);
  *out++ = 'T';
  out = format_time(gx_floor_remainder(micros, GX_MICROS_PER_DAY), out);
  *out = 'Z';
  return out + (has_zone ? 1 : 0);
}

}  // namespace

u32 cell_code(const DType& type, Zones zones) {
  switch (type.id()) {
    case DType::text: return GX_CELL_TEXT;
    case DType::boolean: return GX_CELL_BOOL;
    case DType::date: return GX_CELL_DATE;
    case DType::timestamp: return GX_CELL_TIMESTAMP + static_cast<u32>(zones);
    case DType::time: return GX_CELL_TIME;
    case DType::f32: return GX_CELL_F32;
    case DType::f64: return GX_CELL_F64;
    default:
      ensure(type.is_integer(), "this dtype has no cell code");
      return (type.is_signed() ? GX_CELL_SIGNED : GX_CELL_UNSIGNED) + 8 * static_cast<u32>(type.size());
  }
}

i64 type_code(const DType& type) {
  if (type == DType::list) return DType::list | type_code(type.element()) << 8;
  if (type == DType::timestamp) return type.id() | (type.has_zone() ? 1 : 0) << 8;
  return type.id() | type.precision() << 8 | type.scale() << 16;
}

DType type_of_code(i64 code) {
  const auto id = static_cast<DType::Id>(code & 0xFF);
  if (id == DType::list) return DType::make_list(type_of_code(code >> 8));
  if (id == DType::timestamp && code >> 8 == 0) return DType::make_timestamp("");
  return id == DType::decimal ? DType::make_decimal(code >> 8 & 0xFF, code >> 16 & 0xFF) : DType(id);
}

std::optional<u64> parse_word(const DType& type, std::string_view text, TypeStrictness strictness) {
  const GxText bare = gx_strip_blanks(as_text(text));
  if (type.is_float()) return parse_float_word(type, as_view(bare), strictness);
  if (type == DType::decimal) return parse_decimal(type, as_view(bare));
  if (type.is_variable()) return {};
  i64 value = 0;
  if (!gx_parse_exact(bare, cell_code(type), static_cast<u32>(strictness), &value)) return {};
  return static_cast<u64>(value);
}

std::optional<Scalar> parse_scalar(const DType& type, const std::string& text) {
  if (type == DType::text) return Scalar{0, text};
  const std::optional<u64> word = parse_word(type, text, TypeStrictness::declared);
  return word ? std::optional(Scalar{*word}) : std::nullopt;
}

char* format_word(const DType& type, u64 word, char* out) {
  switch (type.id()) {
    case DType::decimal: return format_decimal(static_cast<i64>(word), type.scale(), out);
    case DType::boolean: return word != 0 ? std::copy_n("true", 4, out) : std::copy_n("false", 5, out);
    case DType::u64: return format_unsigned(word, out);
    case DType::f16:
    case DType::bf16:
    case DType::f32: return format_float(gx_bits_f32(static_cast<u32>(word)), out);
    case DType::f64: return format_float(gx_bits_f64(word), out);
    case DType::date: return format_date(static_cast<i64>(word), out);
    case DType::timestamp: return format_timestamp(static_cast<i64>(word), type.has_zone(), out);
    case DType::time: return format_time(static_cast<i64>(word), out);
    default: return format_signed(static_cast<i64>(word), out);
  }
}

std::string format_value(const DType& type, const Scalar& value) {
  if (type == DType::text) return value.text;
  std::string text;
  if (type == DType::list) {
    append_json_list(text, type.element(), value.text);
  } else {
    char spelling[max_formatted_size];
    text.assign(spelling, format_word(type, value.word, spelling));
  }
  return text;
}

std::string format_value(const Column& column, std::size_t row) {
  return format_value(column.dtype, value_at(column, row));
}

Column formatted_as_text(const Column& column) {
  Column texts(DType::text);
  for (std::size_t row = 0; row < column.size(); ++row)
    texts.append_text(column.valid[row] != 0 ? format_value(column, row) : "", column.valid[row] != 0);
  return texts;
}

std::string describe(const DType& type, const Scalar& value) {
  return type.is_variable() ? quote(format_value(type, value)) : format_value(type, value);
}

std::string describe(const Column& column, std::size_t row) {
  return column.valid[row] == 0 ? "null" : describe(column.dtype, value_at(column, row));
}

}  // namespace graphynx
