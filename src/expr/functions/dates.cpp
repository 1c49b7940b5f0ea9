#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

std::optional<Signature> type_date_part(Arguments arguments) {
  if (arguments.size() == 1 && arguments[0]->type == DType::date) return Signature{{DType::date}, DType::i64};
  return of_clock<DType::i64, DType::timestamp>(arguments);
}

template <DType::Id result, auto for_timestamps>
std::optional<Signature> also_of_time(Arguments arguments) {
  const std::optional<Signature> signature = for_timestamps(arguments);
  return signature ? signature : fixed<result, DType::time>(arguments);
}

Value days_of(Call& call) {
  return call.argument_type(0) == DType::date ? call[0] : call.code().apply(Op::days, {call[0]});
}

template <Op op>
Value lower_date_part(Call& call) {
  return call.code().apply(op, {days_of(call)});
}

// A week's Thursday decides its ISO week and year.
Value thursday_of(Call& call) {
  Assembler& code = call.code();
  return code.apply(Op::add,
                    {days_of(call), code.apply(Op::subtract, {code.integer(4), lower_date_part<Op::weekday>(call)})});
}

Value lower_week(Call& call) {
  Assembler& code = call.code();
  return code.apply(
      Op::divide,
      {code.apply(Op::add, {code.apply(Op::day_of_year, {thursday_of(call)}), code.integer(6)}), code.integer(7)});
}

template <i64 unit>
Value lower_in_minute(Call& call) {
  Assembler& code = call.code();
  const Value minute = code.integer(60'000'000);
  const Value start = code.apply(Op::multiply, {code.apply(Op::floor_divide, {call[0], minute}), minute});
  return code.apply(Op::divide, {code.apply(Op::subtract, {call[0], start}), code.integer(unit)});
}

template <i64 seconds, i64 cycle>
Value lower_time_part(Call& call) {
  Assembler& code = call.code();
  const Value units = code.apply(Op::divide, {code.apply(Op::second_of_day, {call[0]}), code.integer(seconds)});
  return code.apply(Op::remainder, {units, code.integer(cycle)});
}

Value lower_quarter(Call& call) {
  Assembler& code = call.code();
  return code.apply(Op::divide,
                    {code.apply(Op::add, {lower_date_part<Op::month>(call), code.integer(2)}), code.integer(3)});
}

Value lower_day_of_week(Call& call) {
  return call.code().apply(Op::remainder, {lower_date_part<Op::weekday>(call), call.code().integer(7)});
}

Value lower_epoch(Call& call) {
  Assembler& code = call.code();
  return code.apply(Op::divide, {code.apply(Op::to_f64, {call[0]}), code.number(Kind::f64, 1e6)});
}

constexpr Typing date_part{"a date or timestamp", type_date_part};
constexpr Typing time_part{"a date, timestamp or time",
                           also_of_time<DType::i64, of_clock<DType::i64, DType::timestamp>>};

constexpr Function dates_catalog[] = {
    {"year",
     date_part,
     lower_date_part<Op::year>,
     {"year(d)",
      "Each part is an i64 in the timestamp's own zone, and is also `extract(year from d)` and `date_part('year', "
      "d)`"}},
    {"quarter", date_part, lower_quarter, {"quarter(d)"}},
    {"month", date_part, lower_date_part<Op::month>, {"month(d)"}},
    {"day", date_part, lower_date_part<Op::day>, {"day(d)"}},
    {"dayofyear", date_part, lower_date_part<Op::day_of_year>, {"dayofyear(d)"}},
    {"isodow", date_part, lower_date_part<Op::weekday>, {"isodow(d)", "Monday is 1 and Sunday is 7"}},
    {"dayofweek", date_part, lower_day_of_week, {"dayofweek(d)", "Sunday is 0"}},
    {"week", date_part, lower_week, {"week(d)", "By ISO 8601"}},
    {"isoyear",
     date_part,
     [](Call& call) { return call.code().apply(Op::year, {thursday_of(call)}); },
     {"isoyear(d)", "The year of that week"}},
    {"hour", time_part, lower_time_part<3600, 24>, {"hour(ts)", "These five take a time of day too"}},
    {"minute", time_part, lower_time_part<60, 60>, {"minute(ts)"}},
    {"second", time_part, lower_time_part<1, 60>, {"second(ts)"}},
    {"millisecond", time_part, lower_in_minute<1000>, {"millisecond(ts)", "Of the minute"}},
    {"microsecond", time_part, lower_in_minute<1>, {"microsecond(ts)", "Of the minute"}},
    {"epoch",
     {time_part.takes, also_of_time<DType::f64, fixed<DType::f64, DType::timestamp>>},
     lower_epoch,
     {"epoch(ts)", "Seconds since 1970, as f64"}},
    {"epoch_us",
     {time_part.takes, also_of_time<DType::i64, fixed<DType::i64, DType::timestamp>>},
     [](Call& call) { return call[0]; },
     {"epoch_us(ts)", "Microseconds since 1970"}},
};

}  // namespace

std::span<const Function> date_functions() { return dates_catalog; }

}  // namespace graphynx
