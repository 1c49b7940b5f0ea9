#include <limits>

#include "core/portable.hpp"
#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

std::optional<Signature> type_concatenation(Arguments arguments) {
  if (arguments.empty()) return {};
  return uniform(arguments, DType::text, DType::text);
}

std::optional<Signature> type_length(Arguments arguments) {
  if (arguments.size() == 1 && arguments[0]->type == DType::list) return Signature{{arguments[0]->type}, DType::i64};
  return fixed<DType::i64, DType::text>(arguments);
}

std::optional<Signature> type_substring(Arguments arguments) {
  if (arguments.size() == 2) return fixed<DType::text, DType::text, DType::i64>(arguments);
  return fixed<DType::text, DType::text, DType::i64, DType::i64>(arguments);
}

Value concatenate(Call& call, Value a, Value b) {
  Assembler& code = call.code();
  const Value size = code.apply(Op::add, {code.apply(Op::size, {a}), code.apply(Op::size, {b})});
  call.fault_if(code.apply(Op::less, {code.integer(GX_MAX_TEXT_SIZE), size}), 0, "the text would be 256 MiB or more",
                "shorten its parts with `substring`");
  return code.apply(Op::concat, {a, b});
}

// Unlike `||`, it takes a null as empty.
Value lower_concat(Call& call) {
  const auto part = [&](std::size_t index) {
    const Lowered text = call.evaluate(index);
    return call.code().select(text.valid, text.value, call.code().constant(Kind::text, {}));
  };
  Value result = part(0);
  for (std::size_t i = 1; i < call.size(); ++i) result = concatenate(call, result, part(i));
  return result;
}

Value lower_length(Call& call) {
  return call.code().apply(call.argument_type(0) == DType::list ? Op::list_size : Op::length, call.arguments());
}

Value lower_substring(Call& call) {
  const Value count = call.size() == 3 ? call[2] : call.code().integer(std::numeric_limits<i64>::max());
  return call.code().apply(Op::substring, {call[0], call[1], count});
}

constexpr Typing text_of_text{"text", fixed<DType::text, DType::text>};
constexpr Typing test_of_texts{"two texts", fixed<DType::boolean, DType::text, DType::text>};
constexpr Typing any_values{"one or more values", type_concatenation};

constexpr Function functions[] = {
    {"upper", text_of_text, as_primitive<Op::upper>},
    {"lower", text_of_text, as_primitive<Op::lower>},
    {"trim", text_of_text, as_primitive<Op::trim>},
    {"ltrim", text_of_text, as_primitive<Op::trim_left>},
    {"rtrim", text_of_text, as_primitive<Op::trim_right>},
    {"length", {"text or a list", type_length}, lower_length},
    {"substring", {"text, a start and optionally a count", type_substring}, lower_substring},
    {"starts_with", test_of_texts, as_primitive<Op::starts_with>},
    {"ends_with", test_of_texts, as_primitive<Op::ends_with>},
    {"contains", test_of_texts, as_primitive<Op::contains>},
    infix("||", any_values, [](Call& call) { return concatenate(call, call[0], call[1]); }),
    {"concat", any_values, lower_concat, Nulls::custom},
};

}  // namespace

std::span<const Function> text_functions() { return functions; }

}  // namespace graphynx
