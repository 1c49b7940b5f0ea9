#include "expr/typing.hpp"

#include "core/spelling.hpp"

namespace graphynx {
namespace {

bool fits(i128 value, const DType& integer) {
  const IntegerRange range = range_of(integer);
  return value >= range.min && value <= static_cast<i128>(range.max);
}

DType wider_number(const DType& a, const DType& b) {
  if (a.is_float() && b.is_float()) return a == DType::f64 || b == DType::f64 ? DType::f64 : DType::f32;
  if (a.is_float() || b.is_float()) return wider_number(a.is_float() ? a : b, DType::f32);
  const DType& larger = a.size() >= b.size() ? a : b;
  const bool holds_both = a.is_signed() == b.is_signed() || (larger.is_signed() && a.size() != b.size());
  return holds_both ? larger : DType::i64;
}

std::optional<DType> wider(const DType& a, const DType& b) {
  if (a == b) return a;
  if (a.is_number() && b.is_number()) return wider_number(a, b);
  if (a.is_temporal() && b.is_temporal()) return DType::timestamp;
  if (a == DType::boolean && b.is_number()) return b;
  if (b == DType::boolean && a.is_number()) return a;
  return {};
}

// The type that holds both `type` and a flexible literal.
std::optional<DType> with_literal(const DType& type, const Expr& literal) {
  if (literal.exact) {
    if (type == DType::f32) return type;
    if (type.is_integer() && literal.exact->is_integer && fits(literal.exact->numerator, type)) return type;
    return wider(type, literal.type);
  }
  if (type == DType::text) return type;
  if (type == DType::custom) return {};
  if (parse_word(type, literal.value->text, Latitude::declared)) return type;
  return type == DType::date ? with_literal(DType::timestamp, literal) : std::nullopt;
}

std::optional<Scalar> literal_as(const Expr& literal, const DType& type) {
  if (literal.exact && type.is_integer() && fits(literal.exact->rounded(), type)) {
    return Scalar{static_cast<u64>(literal.exact->rounded())};
  }
  if (literal.exact && (type == DType::f32 || type == DType::f64)) {
    return Scalar{word_of_float(type, literal.exact->to_f64())};
  }
  if (literal.type != DType::text) return {};
  const std::optional<u64> word = parse_word(type, literal.value->text, Latitude::declared);
  return word ? std::optional(Scalar{*word}) : std::nullopt;
}

}  // namespace

bool is_null_literal(const Expr& expr) { return expr.is_flexible && !expr.value; }

std::optional<DType> common_type(Arguments arguments) {
  // Typed values decide first, then numbers as written, then text as written.
  const auto turn_of = [](const Expr& expr) { return expr.is_flexible ? (expr.exact ? 1 : 2) : 0; };
  std::optional<DType> type;
  for (int turn = 0; turn < 3; ++turn) {
    for (const ExprPtr& argument : arguments) {
      if (turn_of(*argument) != turn || is_null_literal(*argument)) continue;
      if (!type) {
        type = argument->type;
        continue;
      }
      type = argument->is_flexible ? with_literal(*type, *argument) : wider(*type, argument->type);
      if (!type) return {};
    }
  }
  return type.value_or(DType::i32);
}

std::optional<DType> common_number(Arguments arguments) {
  for (const ExprPtr& argument : arguments) {
    if (!argument->type.is_number() && !is_null_literal(*argument)) return {};
  }
  const std::optional<DType> type = common_type(arguments);
  return type && type->is_float() ? wider_number(*type, DType::f32) : type;
}

bool converts_to(const ExprPtr& argument, const DType& type) {
  if (is_null_literal(*argument)) return true;
  if (argument->type == DType::boolean) return type == DType::boolean;
  return (argument->is_flexible ? with_literal(type, *argument) : wider(type, argument->type)) == type;
}

ExprPtr convert(const ExprPtr& expr, const DType& type, const Function& cast) {
  if (!expr->is_flexible) return expr->type == type ? expr : make_call(cast, type, {expr});
  if (!expr->value || expr->type == type) return make_literal(type, expr->value);
  if (std::optional<Scalar> value = literal_as(*expr, type)) return make_literal(type, std::move(value));
  return make_call(cast, type, {make_literal(expr->type, expr->value)});
}

}  // namespace graphynx
