#include <graphynx/error.hpp>

#include "core/errors.hpp"
#include "core/portable.hpp"
#include "expr/lowering.hpp"
#include "expr/time_units.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

constexpr i64 week = 7 * GX_MICROS_PER_DAY;

TimeUnit time_unit_of(const std::string& name) {
  if (const std::optional<TimeUnit> unit = time_unit_named(name)) return *unit;
  throw PipelineError("there is no unit " + quote(name), time_unit_hint);
}

template <DType::Id result, DType::Id... instants>
std::optional<Signature> type_with_unit(Arguments arguments) {
  if (arguments.empty() || !is_text_literal(arguments[0])) return {};
  time_unit_of(arguments[0]->value->text);
  return fixed<result, DType::text, instants...>(arguments);
}

// Arithmetic on the machine's integers, which wraps.
class Calendar {
 public:
  explicit Calendar(Assembler& code) : code_(code) {}

  Value plus(Value a, i64 b) const { return code_.apply(Op::add, {a, code_.integer(b)}); }
  Value times(Value a, i64 b) const { return code_.apply(Op::multiply, {a, code_.integer(b)}); }
  Value floored(Value a, i64 b) const { return code_.apply(Op::floor_divide, {a, code_.integer(b)}); }
  Value minus(Value a, Value b) const { return code_.apply(Op::subtract, {a, b}); }
  Value days(Value instant) const { return code_.apply(Op::days, {instant}); }
  Value is_outside(Value a, i64 low, i64 high) const {
    return code_.apply(Op::outside, {a, code_.integer(low), code_.integer(high)});
  }

  // Since January of year 0.
  Value months(Value day) const {
    return plus(code_.apply(Op::add, {times(code_.apply(Op::year, {day}), 12), code_.apply(Op::month, {day})}), -1);
  }

  // That day of the month, or its last.
  Value day_in(Value month_count, Value day) const {
    const Value year = floored(month_count, 12);
    const Value month = plus(minus(month_count, times(year, 12)), 1);
    return code_.apply(Op::days_from_civil,
                       {year, month, code_.apply(Op::least, {day, code_.apply(Op::days_in_month, {year, month})})});
  }

  // Whole units since the start of the count.
  Value units(Value instant, TimeUnit unit) const {
    return unit.months != 0 ? floored(months(days(instant)), unit.months) : floored(instant, unit.micros);
  }

 private:
  Assembler& code_;
};

Value lower_trunc(Call& call) {
  Assembler& code = call.code();
  const Calendar math(code);
  const TimeUnit unit = time_unit_of(call.constant(0).text);
  if (unit.months != 0)
    return math.times(math.day_in(math.times(math.units(call[1], unit), unit.months), code.integer(1)),
                      GX_MICROS_PER_DAY);
  if (unit.micros != week) return math.times(math.units(call[1], unit), unit.micros);
  const Value day = math.days(call[1]);
  const Value monday = math.plus(math.minus(day, code.apply(Op::weekday, {day})), 1);
  return within_calendar(call, math.times(monday, GX_MICROS_PER_DAY), 0, code.flag(false));
}

Value lower_date_difference(Call& call) {
  Assembler& code = call.code();
  const Calendar math(code);
  const TimeUnit unit = time_unit_of(call.constant(0).text);
  if (unit.micros != week) return math.minus(math.units(call[2], unit), math.units(call[1], unit));
  return code.apply(Op::divide, {math.minus(math.days(call[2]), math.days(call[1])), code.integer(7)});
}

// Months first, then microseconds.
Value lower_shift(Call& call) {
  Assembler& code = call.code();
  const Calendar math(code);
  Value instant = call[0];
  Value has_wrapped = code.flag(false);
  if (call[1] != code.integer(0)) {
    const Value day = math.days(instant);
    const Value months = code.apply(Op::add, {math.months(day), call[1]});
    has_wrapped = math.is_outside(months, 0, 12 * 10'000 - 1);
    instant = code.apply(Op::add, {instant, math.times(math.minus(math.day_in(months, code.apply(Op::day, {day})), day),
                                                       GX_MICROS_PER_DAY)});
  }
  return within_calendar(call, code.apply(Op::add, {instant, call[2]}), 1, has_wrapped);
}

Value lower_last_day(Call& call) {
  const Calendar math(call.code());
  return math.day_in(math.months(math.days(call[0])), call.code().integer(31));
}

Value lower_make_date(Call& call) {
  Assembler& code = call.code();
  const Calendar math(code);
  const Value is_bad_day =
      code.either(code.apply(Op::less, {call[2], code.integer(1)}),
                  code.apply(Op::less, {code.apply(Op::days_in_month, {call[0], call[1]}), call[2]}));
  call.fault_if(
      code.either(is_bad_day, code.either(math.is_outside(call[0], 0, 9999), math.is_outside(call[1], 1, 12))), 2,
      "the year {} and the month {} have no such day", "filter such rows out first");
  return code.apply(Op::days_from_civil, {call[0], call[1], call[2]});
}

std::optional<Signature> type_make_timestamp(Arguments arguments) {
  if (arguments.size() == 1) return fixed<DType::timestamp, DType::i64>(arguments);
  return fixed<DType::timestamp, DType::i64, DType::i64, DType::i64, DType::i64, DType::i64, DType::f64>(arguments);
}

// It gives 0 for what does not fit.
Value micros_of(Assembler& code, Value seconds) {
  return code.apply(Op::to_i64, {code.apply(Op::round_half_even,
                                            {code.apply(Op::multiply, {seconds, code.number(Kind::f64, 1e6)})})});
}

Value is_below(Assembler& code, Value number, f64 limit) {
  return code.apply(Op::less, {number, code.number(Kind::f64, limit)});
}

Value lower_make_timestamp(Call& call) {
  Assembler& code = call.code();
  const Calendar math(code);
  if (call.size() == 1) return within_calendar(call, call[0], 1, code.flag(false));
  const Value day = lower_make_date(call);
  const Value is_bad_second = code.either(is_below(code, call[5], 0), code.invert(is_below(code, call[5], 60)));
  call.fault_if(
      code.either(is_bad_second, code.either(math.is_outside(call[3], 0, 23), math.is_outside(call[4], 0, 59))), 0,
      "there is no such time of day", "filter such rows out first");
  const Value minutes =
      code.apply(Op::add, {math.times(code.apply(Op::add, {math.times(day, 24), call[3]}), 60), call[4]});
  return within_calendar(
      call, code.apply(Op::add, {math.times(minutes, 60 * GX_MICROS_PER_SECOND), micros_of(code, call[5])}), 0,
      code.flag(false));
}

Value lower_to_timestamp(Call& call) {
  Assembler& code = call.code();
  return within_calendar(call, micros_of(code, call[0]), 1,
                         code.invert(is_below(code, code.apply(Op::abs, {call[0]}), 1e12)));
}

std::optional<Signature> type_epoch_ms(Arguments arguments) {
  const std::optional<Signature> of_count = fixed<DType::timestamp, DType::i64>(arguments);
  return of_count ? of_count : fixed<DType::i64, DType::timestamp>(arguments);
}

Value lower_epoch_ms(Call& call) {
  Assembler& code = call.code();
  const Value thousand = code.integer(1000);
  if (call.type() == DType::i64) return code.apply(Op::floor_divide, {call[0], thousand});
  return within_calendar(call, code.apply(Op::multiply, {call[0], thousand}), 1,
                         code.apply(Op::multiply_overflows, {call[0], thousand}));
}

constexpr Function date_math_catalog[] = {
    {"add_interval",
     {"a date or timestamp, then whole months and microseconds",
      fixed<DType::timestamp, DType::timestamp, DType::i64, DType::i64>},
     lower_shift,
     {"ts + interval 3 month",
      "A timestamp. Also `-`, `interval '1 day 2 hours'` and `interval (n) day`. A day that the month lacks becomes "
      "its last"}},
    {"date_trunc",
     {"a constant unit, and a date or timestamp", type_with_unit<DType::timestamp, DType::timestamp>},
     lower_trunc,
     {"date_trunc('month', ts)",
      "The timestamp at which it starts. Units run from `year` to `microsecond`, and weeks start on Monday"}},
    {"date_diff",
     {"a constant unit, and two dates or timestamps", type_with_unit<DType::i64, DType::timestamp, DType::timestamp>},
     lower_date_difference,
     {"date_diff('hour', d, ts)",
      "How many starts of that unit are passed from the first to the second; for `week`, whole spans of 7 days"}},
    {"last_day",
     {"a date or timestamp", fixed<DType::date, DType::timestamp>},
     lower_last_day,
     {"last_day(d)", "Of its month"}},
    {"make_date",
     {"a year, a month and a day", fixed<DType::date, DType::i64, DType::i64, DType::i64>},
     lower_make_date,
     {"make_date(n, m, 1)"}},
    {"make_timestamp",
     {"microseconds, or six parts from the year to the second", type_make_timestamp},
     lower_make_timestamp,
     {"make_timestamp(n, m, 1, 12, 0, x)", "With one argument, from microseconds since 1970"}},
    {"to_timestamp",
     {"a number", fixed<DType::timestamp, DType::f64>},
     lower_to_timestamp,
     {"to_timestamp(x)", "From seconds since 1970"}},
    {"epoch_ms",
     {"a timestamp or an integer", type_epoch_ms},
     lower_epoch_ms,
     {"epoch_ms(ts)", "To milliseconds since 1970 or, for an integer, from them"}},
};

}  // namespace

std::span<const Function> date_math_functions() { return date_math_catalog; }

}  // namespace graphynx
