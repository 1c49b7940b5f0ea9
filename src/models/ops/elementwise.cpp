#include "models/ops/elementwise.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "expr/tape.hpp"

namespace graphynx {
namespace {

struct Facts {
  TensorOp op;
  Takes takes;
  // For f32. Other types that differ are spelt out below.
  Op primitive;
};

constexpr Facts all_facts[] = {
    {TensorOp::add, Takes::numbers, Op::add},
    {TensorOp::subtract, Takes::numbers, Op::subtract},
    {TensorOp::multiply, Takes::numbers, Op::multiply},
    {TensorOp::divide, Takes::numbers, Op::divide},
    {TensorOp::remainder, Takes::numbers, Op::remainder},
    {TensorOp::power, Takes::floats, Op::power},
    {TensorOp::minimum, Takes::numbers, Op::minimum},
    {TensorOp::maximum, Takes::numbers, Op::greatest},
    {TensorOp::equal, Takes::anything, Op::equal},
    {TensorOp::less, Takes::numbers, Op::less},
    {TensorOp::at_most, Takes::numbers, Op::at_most},
    {TensorOp::both, Takes::bools, Op::both},
    {TensorOp::either, Takes::bools, Op::either},
    {TensorOp::invert, Takes::bools, Op::invert},
    {TensorOp::where, Takes::anything, Op::select},
    {TensorOp::negate, Takes::numbers, Op::negate},
    {TensorOp::abs, Takes::numbers, Op::abs},
    {TensorOp::relu, Takes::numbers, Op::relu},
    {TensorOp::floor, Takes::floats, Op::floor},
    {TensorOp::ceil, Takes::floats, Op::ceil},
    {TensorOp::round, Takes::floats, Op::round_half_even},
    {TensorOp::sqrt, Takes::floats, Op::sqrt},
    {TensorOp::exp, Takes::floats, Op::exp},
    {TensorOp::log, Takes::floats, Op::log},
    {TensorOp::sin, Takes::floats, Op::sin},
    {TensorOp::cos, Takes::floats, Op::cos},
    {TensorOp::tan, Takes::floats, Op::tan},
    {TensorOp::atan, Takes::floats, Op::atan},
    {TensorOp::erf, Takes::floats, Op::erf},
    {TensorOp::tanh, Takes::floats, Op::tanh},
    {TensorOp::sigmoid, Takes::floats, Op::sigmoid},
    {TensorOp::cast, Takes::anything, Op::select},
};

const Facts& facts_of(TensorOp op) {
  const auto* found = std::ranges::find(all_facts, op, &Facts::op);
  ensure(found != std::end(all_facts), "a tensor op is not element-wise");
  return *found;
}

Value lower_integer(Assembler& code, TensorOp op, const DType& type, std::vector<Value> operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  const Value zero = code.integer(0);
  const auto ordered = [&](Value value) {
    return type == DType::u64 ? code.apply(Op::bit_xor, {value, code.integer(INT64_MIN)}) : value;
  };
  const auto less = [&](Value left, Value right) { return code.apply(Op::less, {ordered(left), ordered(right)}); };
  const auto wrapped = [&](Op primitive, Value left, Value right) {
    return wrap(code, code.apply(primitive, {left, right}), type);
  };
  switch (op) {
    case TensorOp::equal:
    case TensorOp::where: return code.apply(facts_of(op).primitive, std::move(operands));
    case TensorOp::less: return less(a, b);
    case TensorOp::at_most: return code.invert(less(b, a));
    case TensorOp::minimum: return code.select(less(a, b), a, b);
    case TensorOp::maximum: return code.select(less(a, b), b, a);
    case TensorOp::relu: return code.select(less(a, zero), zero, a);
    case TensorOp::negate: return wrapped(Op::subtract, zero, a);
    case TensorOp::abs: return code.select(less(a, zero), wrapped(Op::subtract, zero, a), a);
    case TensorOp::divide:
    case TensorOp::remainder: {
      const Op for_u64 = op == TensorOp::divide ? Op::divide_unsigned : Op::remainder_unsigned;
      const Value result = wrapped(type == DType::u64 ? for_u64 : facts_of(op).primitive, a, b);
      return code.select(code.apply(Op::equal, {b, zero}), zero, result);
    }
    default: return wrapped(facts_of(op).primitive, a, b);
  }
}

}  // namespace

Takes takes_of(TensorOp op) { return facts_of(op).takes; }

Value lower_cast(Assembler& code, Value value, const DType& from, const DType& to) {
  const DType source = kind_of(from) == Kind::f32 ? DType::f32 : from;
  if (from == to || source == to) return value;
  if (to != DType::f16 && to != DType::bf16) return convert_as_cpp(code, value, source, to);
  return code.apply(to == DType::f16 ? Op::to_f16 : Op::to_bf16, {lower_cast(code, value, source, DType::f64)});
}

Value lower_elementwise(Assembler& code, const TensorNode& node, std::vector<Value> operands) {
  const DType& type = node.inputs.back()->dtype;
  const Value x = operands[0];
  if (node.op == TensorOp::cast) return lower_cast(code, x, type, node.dtype);
  if (type.is_integer()) return lower_integer(code, node.op, type, std::move(operands));
  if (type == DType::f64 && node.op == TensorOp::relu) return code.apply(Op::greatest, {x, code.number(Kind::f64, 0)});
  if (type == DType::f64 && node.op == TensorOp::sigmoid) {
    const Value one = code.number(Kind::f64, 1);
    return code.apply(Op::divide,
                      {one, code.apply(Op::add, {one, code.apply(Op::exp, {code.apply(Op::negate, {x})})})});
  }
  const bool squares = node.op == TensorOp::power && operands[1] == code.number(kind_of(type), 2);
  return squares ? code.apply(Op::multiply, {x, x}) : code.apply(facts_of(node.op).primitive, std::move(operands));
}

ReductionStep step_of(TensorOp reduction, const DType& type) {
  const Kind kind = kind_of(type);
  const auto step = [&](Op op, f64 as_float, u64 as_integer) {
    return ReductionStep{find_primitive(op, {kind, kind}),
                         type.is_float() ? word_of_float(type, as_float) : as_integer};
  };
  const IntegerRange range = type.is_float() ? IntegerRange{} : range_of(type);
  if (reduction == TensorOp::sum) return step(Op::add, 0, 0);
  if (reduction == TensorOp::product) return step(Op::multiply, 1, 1);
  if (reduction == TensorOp::largest) return step(Op::greatest, -gx_infinity(), static_cast<u64>(range.min));
  return step(type.is_float() ? Op::minimum : Op::least, gx_infinity(), range.max);
}

}  // namespace graphynx
