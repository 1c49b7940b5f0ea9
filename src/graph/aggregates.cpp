#include "graph/aggregates.hpp"

#include <algorithm>

#include "core/decimals.hpp"

namespace graphynx {
namespace {

std::optional<Signature> type_count(Arguments arguments) {
  if (arguments.size() != 1) return {};
  return Signature{{arguments[0]->type}, DType::i64};
}

std::optional<Signature> type_sum(Arguments arguments) {
  if (arguments.size() != 1) return {};
  const DType& type = arguments[0]->type;
  if (!type.is_number() && type != DType::boolean) return {};
  if (type == DType::decimal) {
    const DType total = DType::make_decimal(max_decimal_digits, type.scale());
    return Signature{{total}, total};
  }
  const DType whole = type == DType::u64 ? DType::u64 : DType::i64;
  const DType total = type.is_float() ? DType::f64 : whole;
  return Signature{{total}, total};
}

std::optional<Signature> type_average(Arguments arguments) {
  std::optional<Signature> signature = type_sum(arguments);
  if (signature) signature->result = DType::f64;
  return signature;
}

std::optional<Signature> type_extreme(Arguments arguments) {
  if (arguments.size() != 1) return {};
  return Signature{{arguments[0]->type}, arguments[0]->type};
}

constexpr AggregateFunction functions[] = {
    {"count", Reduction::count, {"a value or `*`", type_count}},
    {"sum", Reduction::sum, {"a number", type_sum}},
    {"avg", Reduction::average, {"a number", type_average}},
    {"mean", Reduction::average, {"a number", type_average}},
    {"min", Reduction::minimum, {"a value", type_extreme, true}},
    {"max", Reduction::maximum, {"a value", type_extreme, true}},
};

}  // namespace

const AggregateFunction* find_aggregate(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &AggregateFunction::name);
  return found == std::end(functions) ? nullptr : found;
}

}  // namespace graphynx
