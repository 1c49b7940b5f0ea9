#include <fmt/format.h>

#include <array>
#include <charconv>
#include <graphynx/types.hpp>
#include <unordered_map>
#include <utility>

#include "core/decimals.hpp"
#include "core/errors.hpp"
#include "core/strings.hpp"

namespace graphynx {
namespace {

struct Facts {
  std::string_view name;
  std::size_t size;
};

// In the order of DType::Id.
constexpr std::array<Facts, DType::decimal> built_in{{
    {"bool", 1},
    {"u8", 1},
    {"u16", 2},
    {"u32", 4},
    {"u64", 8},
    {"i8", 1},
    {"i16", 2},
    {"i32", 4},
    {"i64", 8},
    {"f16", 2},
    {"bf16", 2},
    {"f32", 4},
    {"f64", 8},
    {"text", 0},
    {"date", 4},
    {"timestamp", 8},
    {"time", 8},
}};

struct Alias {
  std::string_view name;
  DType::Id id;
};

// DuckDB's names, and NumPy's for floats. DuckDB counts bytes in `int8` and bits in `int16`, and so do we.
constexpr auto sql_names = std::to_array<Alias>({
    {"boolean", DType::boolean},
    {"logical", DType::boolean},
    {"utinyint", DType::u8},
    {"uint8", DType::u8},
    {"usmallint", DType::u16},
    {"uint16", DType::u16},
    {"uinteger", DType::u32},
    {"uint32", DType::u32},
    {"ubigint", DType::u64},
    {"uint64", DType::u64},
    {"tinyint", DType::i8},
    {"int1", DType::i8},
    {"smallint", DType::i16},
    {"short", DType::i16},
    {"int2", DType::i16},
    {"int16", DType::i16},
    {"integer", DType::i32},
    {"int", DType::i32},
    {"signed", DType::i32},
    {"int4", DType::i32},
    {"int32", DType::i32},
    {"bigint", DType::i64},
    {"long", DType::i64},
    {"int8", DType::i64},
    {"int64", DType::i64},
    {"float", DType::f32},
    {"real", DType::f32},
    {"float4", DType::f32},
    {"float16", DType::f16},
    {"float32", DType::f32},
    {"float64", DType::f64},
    {"double", DType::f64},
    {"double precision", DType::f64},
    {"float8", DType::f64},
    {"varchar", DType::text},
    {"string", DType::text},
    {"char", DType::text},
    {"bpchar", DType::text},
    {"datetime", DType::timestamp},
    {"timestamptz", DType::timestamp},
    {"timestamp with time zone", DType::timestamp},
    {"timestamp without time zone", DType::timestamp},
});

// A near miss of any name is pointed out, but a wild guess is shown only our own short list.
std::string hint_for(std::string_view unknown) {
  std::vector<std::string> names;
  names.reserve(built_in.size() + sql_names.size());
  for (const Facts& facts : built_in) names.emplace_back(facts.name);
  names.insert(names.end(), {"decimal(digits, scale)", "type[]"});
  const std::string own_names = suggest(unknown, names, "types");
  for (const Alias& alias : sql_names) names.emplace_back(alias.name);
  const std::string any_name = suggest(unknown, names, "types");
  return any_name.ends_with('?') ? any_name : own_names;
}

// `(10, 2)`, `(10)` or nothing, with DuckDB's defaults.
std::optional<DType> decimal_of(std::string digits) {
  std::erase(digits, ' ');
  if (digits.empty()) return DType::make_decimal(max_decimal_digits, 3);
  if (!digits.starts_with('(') || !digits.ends_with(')')) return {};
  const char* const end = &digits.back();
  unsigned precision = 0;
  unsigned scale = 0;
  std::from_chars_result read = std::from_chars(&digits[1], end, precision);
  if (read.ec == std::errc() && *read.ptr == ',') read = std::from_chars(read.ptr + 1, end, scale);
  if (read.ec != std::errc() || read.ptr != end) return {};
  return DType::make_decimal(precision, scale);
}

}  // namespace

struct DType::Parameters {
  // Of a custom type, or of a timestamp's zone.
  std::string name;
  std::size_t bytes = 0;
  std::vector<std::string> categories = {};
  // Its keys point into `categories`.
  std::unordered_map<std::string_view, std::size_t> ranks = {};
};

DType::DType(Id id) : id_(id) {
  if (id >= decimal)
    throw PipelineError("this type needs parameters", "use DType::make_decimal, make_list or make_custom");
}

DType DType::make_decimal(unsigned precision, unsigned scale) {
  if (precision == 0 || precision > max_decimal_digits || scale > precision)
    throw PipelineError(fmt::format("there is no type decimal({}, {})", precision, scale),
                        "a decimal has from 1 to 18 digits, and no more than that after its point");
  DType type;
  type.id_ = decimal;
  type.precision_ = static_cast<std::uint8_t>(precision);
  type.scale_ = static_cast<std::uint8_t>(scale);
  return type;
}

DType DType::make_list(const DType& element) {
  if (element == list || element == custom) throw PipelineError("a list cannot hold " + element.name());
  DType type = element;
  type.element_ = std::exchange(type.id_, list);
  return type;
}

DType DType::make_timestamp(std::string time_zone) {
  DType type(timestamp);
  type.parameters_ = std::make_shared<const Parameters>(Parameters{std::move(time_zone)});
  return type;
}

DType DType::make_enum(std::vector<std::string> categories) {
  if (categories.empty()) throw PipelineError("an enum needs at least one category");
  const auto parameters = std::make_shared<Parameters>(Parameters{.name = {}, .categories = std::move(categories)});
  for (const std::string& category : parameters->categories) {
    if (!parameters->ranks.emplace(category, parameters->ranks.size()).second)
      throw PipelineError("an enum has the category " + quote(category) + " twice");
  }
  DType type(text);
  type.parameters_ = parameters;
  return type;
}

DType DType::make_custom(std::string name, std::size_t bytes) {
  if (name.empty() || bytes == 0) throw PipelineError("a custom type needs a name and a size of at least one byte");
  DType type;
  type.id_ = custom;
  type.parameters_ = std::make_shared<const Parameters>(Parameters{std::move(name), bytes});
  return type;
}

DType DType::parse(std::string_view name) {
  const std::string wanted = to_lower(strip_blanks(name));
  if (wanted.ends_with("[]")) return make_list(parse(std::string_view(wanted).substr(0, wanted.size() - 2)));
  if (wanted.starts_with("decimal") || wanted.starts_with("numeric")) {
    if (const std::optional<DType> type = decimal_of(wanted.substr(sizeof "decimal" - 1))) return *type;
  }
  for (std::size_t id = 0; id < built_in.size(); ++id) {
    if (built_in[id].name == wanted) return static_cast<Id>(id);
  }
  for (const Alias& alias : sql_names) {
    if (alias.name == wanted) return alias.id;
  }
  throw PipelineError(fmt::format("there is no type {}", quote(name)), hint_for(wanted));
}

std::string DType::name() const {
  if (id_ == decimal) return fmt::format("decimal({},{})", precision_, scale_);
  if (id_ == list) return element().name() + "[]";
  return id_ == custom ? parameters_->name : std::string(built_in[id_].name);
}

std::size_t DType::size() const {
  if (id_ < decimal) return built_in[id_].size;
  return id_ == custom ? parameters_->bytes : (id_ == decimal ? sizeof(std::int64_t) : 0);
}

DType DType::element() const {
  if (id_ != list) throw PipelineError(name() + " is not a list");
  DType type = *this;
  type.id_ = std::exchange(type.element_, boolean);
  return type;
}

std::string DType::time_zone() const {
  if (id_ != timestamp) throw PipelineError(name() + " has no time zone");
  return parameters_ ? parameters_->name : "UTC";
}

bool DType::has_zone() const { return id_ == timestamp && (!parameters_ || !parameters_->name.empty()); }

const std::vector<std::string>& DType::categories() const {
  static const std::vector<std::string> none;
  return is_enum() ? parameters_->categories : none;
}

std::optional<std::size_t> DType::rank_of(std::string_view category) const {
  if (!is_enum()) return {};
  const auto found = parameters_->ranks.find(category);
  return found != parameters_->ranks.end() ? std::optional(found->second) : std::nullopt;
}

bool DType::operator==(const DType& other) const {
  return id_ == other.id_ && element_ == other.element_ && precision_ == other.precision_ && scale_ == other.scale_ &&
         (id_ != custom || (parameters_->name == other.parameters_->name && size() == other.size()));
}

}  // namespace graphynx
