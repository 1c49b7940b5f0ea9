#include <fmt/format.h>

#include <array>
#include <graphynx/types.hpp>
#include <unordered_map>
#include <utility>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "columns/decimals.hpp"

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

std::string in_single_quotes(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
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
  DType type = element.is_enum() ? text : element;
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

std::string DType::name() const {
  if (id_ == decimal) return fmt::format("decimal({},{})", precision_, scale_);
  if (id_ == list) return element().name() + "[]";
  if (id_ == timestamp && parameters_ && has_zone())
    return time_zone() == "UTC" ? "timestamptz" : "timestamptz(" + in_single_quotes(time_zone()) + ")";
  if (!is_enum()) return id_ == custom ? parameters_->name : std::string(built_in[id_].name);
  std::string name = "enum(";
  for (const std::string& category : categories()) name += (name.size() == 5 ? "" : ", ") + in_single_quotes(category);
  return name + ")";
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
  if (id_ != other.id_ || element_ != other.element_ || precision_ != other.precision_ || scale_ != other.scale_)
    return false;
  if (parameters_ == other.parameters_) return true;
  if (id_ == list) return element() == other.element();
  if (id_ == timestamp) return time_zone() == other.time_zone();
  return id_ == custom ? name() == other.name() && size() == other.size() : categories() == other.categories();
}

}  // namespace graphynx
