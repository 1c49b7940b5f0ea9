#include "expr/typing.hpp"

#include <algorithm>

#include "core/decimals.hpp"
#include "core/spelling.hpp"

namespace graphynx {
namespace {

bool fits(i128 value, const DType& integer) {
  const IntegerRange range = range_of(integer);
  return value >= range.min && value <= static_cast<i128>(range.max);
}

unsigned whole_digits_of(const DType& type) {
  return type == DType::decimal ? type.precision() - type.scale() : std::to_string(range_of(type).max).size();
}

// The narrowest decimal that holds it.
std::optional<DType> decimal_for(const Exact& number) {
  const i128 size = number.numerator < 0 ? -number.numerator : number.numerator;
  for (unsigned scale = 0; scale <= max_decimal_digits && size < power_of_ten(max_decimal_digits); ++scale) {
    if (power_of_ten(scale) % number.denominator != 0) continue;
    unsigned whole = 0;
    for (i128 rest = size / number.denominator; rest != 0; rest /= 10) ++whole;
    if (whole + scale <= max_decimal_digits) return decimal_with(whole, scale);
  }
  return {};
}

DType wider_number(const DType& a, const DType& b) {
  if (a.is_float() && b.is_float()) return a == DType::f64 || b == DType::f64 ? DType::f64 : DType::f32;
  if (a.is_float() || b.is_float()) return wider_number(a.is_float() ? a : b, DType::f32);
  if (a == DType::decimal || b == DType::decimal)
    return decimal_with(std::max(whole_digits_of(a), whole_digits_of(b)), std::max(a.scale(), b.scale()));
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
    if (type == DType::decimal) return wider(type, decimal_for(*literal.exact).value_or(DType::f64));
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
  if (literal.exact && type == DType::decimal) {
    const std::optional<Exact> units = Exact::combine('*', *literal.exact, {power_of_ten(type.scale())});
    if (units && fits(units->rounded(), type)) return Scalar{static_cast<u64>(units->rounded())};
  }
  if (literal.exact && (type == DType::f32 || type == DType::f64)) {
    return Scalar{word_of_float(type, literal.exact->to_f64())};
  }
  if (literal.type != DType::text) return {};
  const std::optional<u64> word = parse_word(type, literal.value->text, Latitude::declared);
  return word ? std::optional(Scalar{*word}) : std::nullopt;
}

}  // namespace

DType decimal_with(unsigned whole_digits, unsigned scale) {
  return DType::make_decimal(std::clamp(whole_digits + scale, 1U, max_decimal_digits), scale);
}

DType as_decimal(const Expr& number) {
  const std::optional<DType> own = number.exact ? decimal_for(*number.exact) : std::nullopt;
  return own ? *own : decimal_with(whole_digits_of(number.type), number.type.scale());
}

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
