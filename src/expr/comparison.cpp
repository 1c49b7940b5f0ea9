#include "expr/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

// The largest size of an integer that the argument may be. It is 0 for a float, and for a literal that no integer
// holds.
u64 whole_reach_of(const Expr& argument) {
  if (is_null_literal(argument)) return 0;
  if (!argument.exact) return argument.type.is_integer() ? range_of(argument.type).max : 0;
  const i128 whole = argument.exact->rounded();
  if (whole * argument.exact->denominator != argument.exact->numerator || whole < INT64_MIN || whole > UINT64_MAX)
    return 0;
  return static_cast<u64>(whole < 0 ? -whole : whole);
}

bool is_short_constant(const Assembler& code, Value text) {
  return code.is_constant(text) && code[text].constant.text.size() < sizeof(u64);
}

Value compare_alike(Assembler& code, Op op, Value a, Value b, const DType& type) {
  if (type == DType::u64 && op != Op::equal) {
    const Value flip = code.integer(std::numeric_limits<i64>::min());
    return code.apply(op, {code.apply(Op::bit_xor, {a, flip}), code.apply(Op::bit_xor, {b, flip})});
  }
  // A key is computed once for all comparisons, and keys compare in vectors.
  if (type == DType::text && op == Op::equal && (is_short_constant(code, a) || is_short_constant(code, b))) {
    return code.apply(op, {key_word(code, a, type), key_word(code, b, type)});
  }
  return code.apply(op, {a, b});
}

}  // namespace

std::optional<std::vector<DType>> compared_types(Arguments arguments) {
  const std::optional<DType> common = common_type(arguments);
  if (!common) return {};
  // Beside a float, `1e18` is the nearest float. Beside integers alone it is exact.
  const bool has_float =
      std::ranges::any_of(arguments, [](const ExprPtr& each) { return !each->is_flexible && each->type.is_float(); });
  const auto reaches_past = [&](int bits) {
    return [&, bits](const ExprPtr& argument) {
      return !(has_float && argument->exact && !argument->exact->is_integer) && whole_reach_of(*argument) > u64{1}
                                                                                                                << bits;
    };
  };
  if (!common->is_float() || std::ranges::none_of(arguments, reaches_past(24)))
    return std::vector(arguments.size(), *common);

  std::vector<DType> types(arguments.size(), DType::f64);
  // Rounding a large integer cannot carry it past a small constant.
  const auto is_small = [](const ExprPtr& each) { return each->exact && std::fabs(each->exact->to_f64()) < 0x1p53; };
  if (std::cmp_equal(std::ranges::count_if(arguments, is_small) + 1, arguments.size())) return types;
  const auto is_wide = reaches_past(53);
  const bool is_signed = std::ranges::any_of(arguments, [&](const ExprPtr& each) {
    return is_wide(each) && (each->exact ? each->exact->rounded() < 0 : each->type.is_signed());
  });
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_past_i64 = arguments[i]->exact && whole_reach_of(*arguments[i]) > INT64_MAX && is_signed &&
                             arguments[i]->exact->rounded() > 0;
    if (is_wide(arguments[i]) && !is_past_i64) types[i] = is_signed ? DType::i64 : DType::u64;
  }
  return types;
}

Value compare(Assembler& code, Op op, const Operand& a, const Operand& b) {
  if (a.type.is_float() == b.type.is_float()) return compare_alike(code, op, a.value, b.value, a.type);
  // Rounding keeps order, so only a tie needs the integer itself. The largest would round up to a float that none
  // holds.
  const Operand& whole = a.type.is_float() ? b : a;
  const Value real = a.type.is_float() ? a.value : b.value;
  const bool is_unsigned = whole.type == DType::u64;
  const Value largest = code.number(Kind::f64, std::nextafter(is_unsigned ? 0x1p64 : 0x1p63, 0.0));
  const Value rounded = code.apply(Op::least, {widen_to_f64(code, whole.value, whole.type), largest});
  const auto in_order = [&](Value for_whole, Value for_real, const DType& type) {
    return &whole == &a ? compare_alike(code, op, for_whole, for_real, type)
                        : compare_alike(code, op, for_real, for_whole, type);
  };
  return code.select(code.apply(Op::equal, {rounded, real}),
                     in_order(whole.value, code.apply(is_unsigned ? Op::to_u64 : Op::to_i64, {real}), whole.type),
                     in_order(rounded, real, DType::f64));
}

}  // namespace graphynx
