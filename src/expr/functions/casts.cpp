#include <algorithm>
#include <limits>

#include "core/decimals.hpp"
#include "core/portable.hpp"
#include "core/spelling.hpp"
#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

struct Conversion {
  Value value;
  Value fails;
};

Value as_integer(Assembler& code, Value value) {
  return code[value].kind == Kind::flag ? code.apply(Op::to_i64, {value}) : value;
}

Value is_nonzero(Assembler& code, Value value) {
  return code.invert(code.apply(Op::equal, {value, code.number(code[value].kind, 0)}));
}

Value is_finite(Assembler& code, Value value) {
  return code.apply(Op::less, {code.apply(Op::abs, {value}), code.number(code[value].kind, gx_infinity())});
}

Conversion from_text(Assembler& code, Value text, const DType& to) {
  if (to == DType::decimal) {
    const Value type = code.integer(type_code(to));
    return {code.apply(Op::cast_text_to_decimal, {text, type}),
            code.invert(code.apply(Op::casts_to_decimal, {text, type}))};
  }
  if (to.is_float()) {
    const Value type = code.integer(type_code(to));
    const Value value = code.apply(Op::cast_text_to_float, {text, type});
    return {to == DType::f64 ? value : code.apply(Op::to_f32, {value}),
            code.invert(code.apply(Op::casts_to_float, {text, type}))};
  }
  const Value type = code.integer(cell_code(to));
  const Value value = code.apply(Op::cast_text, {text, type});
  return {to == DType::boolean ? is_nonzero(code, value) : value, code.invert(code.apply(Op::casts_to, {text, type}))};
}

Value is_outside(Assembler& code, Value value, IntegerRange source, IntegerRange target) {
  if (source.min >= target.min && source.max <= target.max) return code.flag(false);
  const Value lowest = code.integer(std::max(source.min, target.min));
  const Value highest = code.integer(static_cast<i64>(std::min(source.max, target.max)));
  return code.apply(Op::outside, {value, lowest, highest});
}

// Among integers and decimals.
Conversion exact_to_exact(Assembler& code, Value value, const DType& from, const DType& to) {
  const IntegerRange source = from == DType::boolean ? IntegerRange{0, 1} : range_of(from);
  const IntegerRange target = range_of(to);
  if (to.scale() <= from.scale()) {
    const Value rounded = without_digits(code, value, from.scale() - to.scale(), Op::round_half_away);
    return {rounded, is_outside(code, rounded, source, target)};
  }
  const i64 factor = power_of_ten(to.scale() - from.scale());
  return {code.apply(Op::multiply, {value, code.integer(factor)}),
          is_outside(code, value, source, {target.min / factor, target.max / factor})};
}

Conversion float_to_exact(Assembler& code, Value value, const DType& from, const DType& to) {
  const IntegerRange range = range_of(to);
  const Value wide = widen_to_f64(code, value, from);
  const bool is_decimal = to == DType::decimal;
  const Value unit = code.number(Kind::f64, static_cast<f64>(power_of_ten(to.scale())));
  const Value whole = is_decimal ? code.apply(Op::round_half_away, {code.apply(Op::multiply, {wide, unit})})
                                 : code.apply(Op::round_half_even, {wide});
  const Value end = code.number(Kind::f64, static_cast<f64>(range.max) + 1);
  const Value high_enough = is_decimal
                                ? code.apply(Op::less, {code.apply(Op::negate, {end}), whole})
                                : code.apply(Op::at_most, {code.number(Kind::f64, static_cast<f64>(range.min)), whole});
  return {code.apply(to == DType::u64 ? Op::to_u64 : Op::to_i64, {whole}),
          code.invert(code.both(high_enough, code.apply(Op::less, {whole, end})))};
}

Conversion to_float(Assembler& code, Value value, const DType& from, const DType& to) {
  if (to == DType::f64) return {widen_to_f64(code, value, from), code.flag(false)};
  if (to == DType::f32 && from != DType::f64 && from != DType::decimal) {
    const Op op = from == DType::u64 ? Op::unsigned_to_f32 : Op::to_f32;
    return {from.is_float() ? value : code.apply(op, {value}), code.flag(false)};
  }
  const Value wide = widen_to_f64(code, value, from);
  if (to == DType::f32) return {code.apply(Op::to_f32, {wide}), code.apply(Op::overflows_f32, {wide})};
  const Value narrow = code.apply(to == DType::f16 ? Op::to_f16 : Op::to_bf16, {wide});
  return {narrow, code.both(code.invert(is_finite(code, narrow)), is_finite(code, wide))};
}

Conversion conversion_of(Assembler& code, Value value, const DType& from, const DType& to) {
  const Value never = code.flag(false);
  if (from == DType::text) return from_text(code, value, to);
  if (to == DType::text)
    return {code.apply(Op::spell, {as_integer(code, value), code.integer(type_code(from))}), never};
  if (to == DType::date) return {code.apply(Op::days, {value}), never};
  if (to == DType::timestamp) return {code.apply(Op::multiply, {value, code.integer(GX_MICROS_PER_DAY)}), never};
  if (to == DType::boolean) return {is_nonzero(code, value), never};
  if (to.is_float()) return to_float(code, value, from, to);
  return from.is_float() ? float_to_exact(code, value, from, to)
                         : exact_to_exact(code, as_integer(code, value), from, to);
}

Value lower_cast(Call& call) {
  const Conversion conversion = conversion_of(call.code(), call[0], call.argument_type(0), call.type());
  call.fault_if(conversion.fails, 1, "cannot cast {} to " + call.type().name(),
                "`try_cast` gives null for such values");
  return conversion.value;
}

Value lower_try_cast(Call& call) {
  const Conversion conversion = conversion_of(call.code(), call[0], call.argument_type(0), call.type());
  call.valid_only_if(call.code().invert(conversion.fails));
  return conversion.value;
}

Value lower_whole_cast(Call& call) {
  Assembler& code = call.code();
  const Value wide = widen_to_f64(code, call[0], call.argument_type(0));
  call.fault_if(code.invert(code.apply(Op::equal, {code.apply(Op::trunc, {wide}), wide})), 1,
                "{} is not a whole number", "if it may be rounded, do so with `round`");
  return lower_cast(call);
}

constexpr Function cast{"cast", {}, lower_cast, {}, Nulls::propagate, Notation::cast};
constexpr Function implicit_cast = cast;
constexpr Function whole_cast{"exact_cast", {}, lower_whole_cast, {}, Nulls::propagate, Notation::cast};
constexpr Function try_cast{"try_cast", {}, lower_try_cast, {}, Nulls::propagate, Notation::cast};

}  // namespace

const Function& cast_function() { return cast; }
const Function& implicit_cast_function() { return implicit_cast; }
const Function& try_cast_function() { return try_cast; }
const Function& whole_cast_function() { return whole_cast; }

bool can_cast(const DType& from, const DType& to) {
  if (from == DType::custom || to == DType::custom || to == DType::list) return from == to;
  return from == DType::text || to == DType::text || (is_countable(from) && is_countable(to)) ||
         (from.is_temporal() && to.is_temporal());
}

}  // namespace graphynx
