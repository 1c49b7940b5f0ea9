#include <cmath>
#include <limits>
#include <numbers>

#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

constexpr f64 infinity = std::numeric_limits<f64>::infinity();
constexpr const char* guard_hint = "guard it with `case when`, or filter such rows out first";

Signature rounded_decimal(const DType& type, unsigned scale) {
  return {{type}, scale >= type.scale() ? type : decimal_with(type.precision() - type.scale() + 1, scale)};
}

std::optional<Signature> type_whole_float(Arguments arguments) {
  const std::optional<DType> type = common_number(arguments);
  if (!type || arguments.size() != 1) return {};
  if (type == DType::decimal) return rounded_decimal(*type, 0);
  const DType result = type == DType::f32 ? DType::f32 : DType::f64;
  return uniform(arguments, result, result);
}

// The digits must be written out, so that their power of ten is exact on every device.
std::optional<Signature> type_round(Arguments arguments) {
  if (arguments.empty() || arguments.size() > 2) return {};
  const std::optional<DType> type = common_number(arguments.first(1));
  if (!type) return {};
  if (arguments.size() == 1) return type == DType::decimal ? rounded_decimal(*type, 0) : Signature{{*type}, *type};
  const std::optional<Exact>& digits = arguments[1]->exact;
  if (!digits || !digits->is_integer || digits->numerator > 22 || digits->numerator < -22) return {};
  if (type == DType::decimal && digits->numerator >= 0)
    return Signature{{*type, DType::i64}, rounded_decimal(*type, static_cast<unsigned>(digits->numerator)).result};
  const DType result = !type->is_float() && digits->numerator < 0 ? DType::f64 : *type;
  return Signature{{result, DType::i64}, result};
}

Value compare(Call& call, Op op, Value value, f64 bound) {
  return call.code().apply(op, {value, call.code().number(Kind::f64, bound)});
}
Value magnitude_is(Call& call, Op op, Value value, f64 bound) {
  return compare(call, op, call.code().apply(Op::abs, {value}), bound);
}

template <Op op>
Value lower_rounding(Call& call) {
  Assembler& code = call.code();
  if (!call.type().is_float())
    return without_digits(code, call[0], call.argument_type(0).scale() - call.type().scale(), op);
  if (call.size() == 1) return as_primitive<op>(call);
  const auto digits = static_cast<i64>(code[call[1]].constant.word);
  const Value scale = code.number(Kind::f64, std::pow(10.0, static_cast<f64>(std::abs(digits))));
  const Value value = widen_to_f64(code, call[0], call.type());
  const Value whole = code.apply(op, {code.apply(digits < 0 ? Op::divide : Op::multiply, {value, scale})});
  const Value rounded = code.apply(digits < 0 ? Op::multiply : Op::divide, {whole, scale});
  const Value result = code.select(magnitude_is(call, Op::less, rounded, infinity), rounded, value);
  return call.type() == DType::f64 ? result : code.apply(Op::to_f32, {result});
}

Value lower_sqrt(Call& call) {
  call.fault_if(compare(call, Op::less, call[0], 0), 1, "cannot take the square root of {}", guard_hint);
  return as_primitive<Op::sqrt>(call);
}

template <Op op>
Value lower_logarithm(Call& call) {
  call.fault_if(compare(call, Op::at_most, call[0], 0), 1, "cannot take the logarithm of {}", guard_hint);
  return as_primitive<op>(call);
}

template <Op op>
Value lower_periodic(Call& call) {
  call.fault_if(magnitude_is(call, Op::equal, call[0], infinity), 1, "{} is not an angle", guard_hint);
  return as_primitive<op>(call);
}

Value lower_sign(Call& call) {
  Assembler& code = call.code();
  const Value is_positive = code.apply(Op::less, {code.number(Kind::f64, 0), call[0]});
  return code.select(compare(call, Op::less, call[0], 0), code.integer(-1), code.apply(Op::to_i64, {is_positive}));
}

constexpr Typing f64_of_number{"a number", fixed<DType::f64, DType::f64>};
constexpr Typing test_of_number{"a number", fixed<DType::boolean, DType::f64>};
constexpr Typing whole_float{"a number", type_whole_float};
constexpr Typing rounding{"a number, and optionally a constant count of digits from -22 to 22", type_round};

constexpr Function functions[] = {
    {"pi", {"nothing", fixed<DType::f64>}, [](Call& call) { return call.code().number(Kind::f64, std::numbers::pi); }},
    {"sign", {"a number", fixed<DType::i8, DType::f64>}, lower_sign},
    {"floor", whole_float, lower_rounding<Op::floor>},
    {"ceil", whole_float, lower_rounding<Op::ceil>},
    {"round", rounding, lower_rounding<Op::round_half_away>},
    {"trunc", rounding, lower_rounding<Op::trunc>},
    {"sqrt", f64_of_number, lower_sqrt},
    {"exp", f64_of_number, as_primitive<Op::exp>},
    {"ln", f64_of_number, lower_logarithm<Op::log>},
    {"log2", f64_of_number, lower_logarithm<Op::log2>},
    {"log10", f64_of_number, lower_logarithm<Op::log10>},
    {"pow", {"two numbers", fixed<DType::f64, DType::f64, DType::f64>}, as_primitive<Op::power>},
    {"sin", f64_of_number, lower_periodic<Op::sin>},
    {"cos", f64_of_number, lower_periodic<Op::cos>},
    {"tan", f64_of_number, lower_periodic<Op::tan>},
    {"atan", f64_of_number, as_primitive<Op::atan>},
    {"tanh", f64_of_number, as_primitive<Op::tanh>},
    {"isnan", test_of_number,
     [](Call& call) { return call.code().invert(call.code().apply(Op::equal, {call[0], call[0]})); }},
    {"isinf", test_of_number, [](Call& call) { return magnitude_is(call, Op::equal, call[0], infinity); }},
    {"isfinite", test_of_number, [](Call& call) { return magnitude_is(call, Op::less, call[0], infinity); }},
};

}  // namespace

std::span<const Function> math_functions() { return functions; }

}  // namespace graphynx
