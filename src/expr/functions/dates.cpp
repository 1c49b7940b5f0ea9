#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

std::optional<Signature> type_date_part(Arguments arguments) {
  if (arguments.size() == 1 && arguments[0]->type == DType::date) return Signature{{DType::date}, DType::i64};
  return fixed<DType::i64, DType::timestamp>(arguments);
}

template <Op op>
Value lower_date_part(Call& call) {
  const Value days = call.argument_type(0) == DType::date ? call[0] : call.code().apply(Op::days, {call[0]});
  return call.code().apply(op, {days});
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
constexpr Typing time_part{"a date or timestamp", fixed<DType::i64, DType::timestamp>};

constexpr Function functions[] = {
    {"year", date_part, lower_date_part<Op::year>},
    {"quarter", date_part, lower_quarter},
    {"month", date_part, lower_date_part<Op::month>},
    {"day", date_part, lower_date_part<Op::day>},
    {"dayofyear", date_part, lower_date_part<Op::day_of_year>},
    {"isodow", date_part, lower_date_part<Op::weekday>},
    {"dayofweek", date_part, lower_day_of_week},
    {"hour", time_part, lower_time_part<3600, 24>},
    {"minute", time_part, lower_time_part<60, 60>},
    {"second", time_part, lower_time_part<1, 60>},
    {"epoch", {"a date or timestamp", fixed<DType::f64, DType::timestamp>}, lower_epoch},
};

}  // namespace

std::span<const Function> date_functions() { return functions; }

}  // namespace graphynx
