#include <fmt/format.h>

#include <array>
#include <graphynx/types.hpp>

#include "core/errors.hpp"
#include "core/strings.hpp"

namespace graphynx {
namespace {

struct Facts {
  std::string_view name;
  std::size_t size;
};

// In the order of DType::Id.
constexpr std::array<Facts, DType::custom> built_in{{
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
}};

struct Alias {
  std::string_view name;
  DType::Id id;
};

// DuckDB's names. It counts bytes in `int8` and bits in `int16`, and so do we.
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
  const std::string own_names = suggest(unknown, names, "types");
  for (const Alias& alias : sql_names) names.emplace_back(alias.name);
  const std::string any_name = suggest(unknown, names, "types");
  return any_name.ends_with('?') ? any_name : own_names;
}

}  // namespace

struct DType::Parameters {
  std::string name;
  std::size_t bytes = 0;

  bool operator==(const Parameters&) const = default;
};

DType::DType(Id id) : id_(id) {
  if (id >= custom) throw PipelineError("a custom type needs a name and a size", "use DType::make_custom");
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
  for (std::size_t id = 0; id < built_in.size(); ++id) {
    if (built_in[id].name == wanted) return static_cast<Id>(id);
  }
  for (const Alias& alias : sql_names) {
    if (alias.name == wanted) return alias.id;
  }
  throw PipelineError(fmt::format("there is no type {}", quote(name)), hint_for(wanted));
}

std::string DType::name() const { return id_ == custom ? parameters_->name : std::string(built_in[id_].name); }

std::size_t DType::size() const { return id_ == custom ? parameters_->bytes : built_in[id_].size; }

bool DType::operator==(const DType& other) const {
  return id_ == other.id_ && (id_ != custom || *parameters_ == *other.parameters_);
}

}  // namespace graphynx
