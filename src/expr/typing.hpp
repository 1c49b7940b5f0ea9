#pragma once

#include "expr/catalog.hpp"

namespace graphynx {

bool is_null_literal(const Expr& expr);
inline bool is_countable(const DType& type) { return type.is_number() || type == DType::boolean; }
inline bool is_machine_number(const DType& type) { return is_countable(type) && type != DType::decimal; }

inline bool is_text_literal(const ExprPtr& expr) {
  return expr->form == Expr::Form::literal && expr->type == DType::text && expr->value;
}

// It has fewer whole digits where there would be more than 18 in all.
DType decimal_with(unsigned whole_digits, unsigned scale);
// The type in which a decimal, an integer or a literal takes part in a product of decimals.
DType as_decimal(const Expr& number);

// The type that all the arguments convert to without being asked, if there is one.
std::optional<DType> common_type(Arguments arguments);
// The same for numbers alone. f16 and bf16 compute as f32.
std::optional<DType> common_number(Arguments arguments);

// Whether the argument converts to `type` without being asked.
bool converts_to(const ExprPtr& argument, const DType& type);

// Converts, folding a flexible literal at once.
ExprPtr convert(const ExprPtr& expr, const DType& type, const Function& cast = implicit_cast_function());

inline Signature uniform(Arguments arguments, const DType& each, DType result) {
  return {std::vector<DType>(arguments.size(), each), std::move(result)};
}

// The rule of a function with one signature.
template <DType::Id result, DType::Id... takes>
std::optional<Signature> fixed(Arguments arguments) {
  Signature signature{{DType(takes)...}, result};
  if (arguments.size() != signature.arguments.size()) return {};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!converts_to(arguments[i], signature.arguments[i])) return {};
  }
  return signature;
}

}  // namespace graphynx
