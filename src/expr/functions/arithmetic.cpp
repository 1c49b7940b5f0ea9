#include "core/portable.hpp"
#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

template <std::size_t count>
std::optional<Signature> same_number(Arguments arguments) {
  const std::optional<DType> type = common_number(arguments);
  if (!type || arguments.size() != count) return {};
  return uniform(arguments, *type, *type);
}

bool is_date_and_days(const ExprPtr& date, const ExprPtr& days) {
  return date->type == DType::date && days->type.is_integer();
}

std::optional<Signature> type_sum(Arguments arguments) {
  if (is_date_and_days(arguments[0], arguments[1])) return Signature{{DType::date, DType::i64}, DType::date};
  if (is_date_and_days(arguments[1], arguments[0])) return Signature{{DType::i64, DType::date}, DType::date};
  return same_number<2>(arguments);
}

std::optional<Signature> type_difference(Arguments arguments) {
  if (is_date_and_days(arguments[0], arguments[1])) return Signature{{DType::date, DType::i64}, DType::date};
  if (common_type(arguments) == DType::date) return uniform(arguments, DType::date, DType::i64);
  return same_number<2>(arguments);
}

std::optional<Signature> type_quotient(Arguments arguments) {
  const std::optional<DType> type = common_number(arguments);
  if (!type) return {};
  const DType result = type == DType::f32 ? DType::f32 : DType::f64;
  return uniform(arguments, result, result);
}

void fault_on_overflow(Call& call, Value overflows, const std::string& shape) {
  const std::string wider = call.type().size() < 8 ? "i64" : "f64";
  call.fault_if(
      overflows, call.size(), shape + " does not fit " + call.type().name(),
      call.type() == DType::date ? "dates run from year 0 to year 9999" : "cast an operand to " + wider + " first");
}

// Narrow integers compute in 64 bits, where they cannot wrap, and only the result needs checking.
template <Op op, Op overflows, Op overflows_unsigned>
Value checked(Call& call, Value a, Value b, const std::string& shape) {
  Assembler& code = call.code();
  const DType& type = call.type();
  const Value result = code.apply(op, {a, b});
  if (type.is_float()) return result;
  if (type.size() == 8) {
    fault_on_overflow(call, code.apply(type.is_signed() ? overflows : overflows_unsigned, {a, b}), shape);
    return result;
  }
  const IntegerRange range = type == DType::date ? IntegerRange{GX_FIRST_DAY, GX_LAST_DAY} : range_of(type);
  const Value bounds[] = {code.integer(range.min), code.integer(static_cast<i64>(range.max))};
  fault_on_overflow(call, code.apply(Op::outside, {result, bounds[0], bounds[1]}), shape);
  return result;
}

constexpr auto checked_subtract = checked<Op::subtract, Op::subtract_overflows, Op::subtract_overflows_unsigned>;

Value lower_sum(Call& call) {
  return checked<Op::add, Op::add_overflows, Op::add_overflows_unsigned>(call, call[0], call[1], "{} + {}");
}
Value lower_difference(Call& call) { return checked_subtract(call, call[0], call[1], "{} - {}"); }
Value lower_product(Call& call) {
  return checked<Op::multiply, Op::multiply_overflows, Op::multiply_overflows_unsigned>(call, call[0], call[1],
                                                                                        "{} * {}");
}

Value lower_negate(Call& call) {
  if (call.type().is_float()) return as_primitive<Op::negate>(call);
  return checked_subtract(call, call.code().integer(0), call[0], "-({})");
}

Value lower_abs(Call& call) {
  if (call.type().is_float()) return as_primitive<Op::abs>(call);
  if (call.type().is_unsigned()) return call[0];
  return call.code().apply(Op::greatest, {call[0], checked_subtract(call, call.code().integer(0), call[0], "abs({})")});
}

void null_if_divisor_is_zero(Call& call) {
  Assembler& code = call.code();
  call.valid_only_if(code.invert(code.apply(Op::equal, {call[1], code.number(kind_of(call.type()), 0)})));
}

Value lower_whole_quotient(Call& call) {
  Assembler& code = call.code();
  null_if_divisor_is_zero(call);
  if (call.type().is_signed()) {
    const Value is_lowest = code.apply(Op::equal, {call[0], code.integer(range_of(call.type()).min)});
    fault_on_overflow(call, code.both(is_lowest, code.apply(Op::equal, {call[1], code.integer(-1)})), "{} // {}");
  }
  return code.apply(call.type() == DType::u64 ? Op::divide_unsigned : Op::divide, call.arguments());
}

Value lower_remainder(Call& call) {
  if (call.type().is_integer()) null_if_divisor_is_zero(call);
  return call.code().apply(call.type() == DType::u64 ? Op::remainder_unsigned : Op::remainder, call.arguments());
}

constexpr Typing one_number{"a number", same_number<1>};
constexpr Typing two_numbers{"two numbers", same_number<2>};

constexpr Function functions[] = {
    infix("+", {"two numbers, or a date and days", type_sum}, lower_sum),
    infix("-", {"two numbers, two dates, or a date and days", type_difference}, lower_difference),
    infix("*", two_numbers, lower_product),
    infix("/", {"two numbers", type_quotient}, as_primitive<Op::divide>),
    infix("//", two_numbers, lower_whole_quotient),
    infix("%", two_numbers, lower_remainder),
    {"negate", one_number, lower_negate},
    {"abs", one_number, lower_abs},
};

}  // namespace

std::span<const Function> arithmetic_functions() { return functions; }

}  // namespace graphynx
