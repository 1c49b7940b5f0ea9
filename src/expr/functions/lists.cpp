#include "expr/lowering.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

std::optional<Signature> type_extract(Arguments arguments) {
  if (arguments.size() != 2 || arguments[0]->type != DType::list || !converts_to(arguments[1], DType::i64)) return {};
  return Signature{{arguments[0]->type, DType::i64}, arguments[0]->type.element()};
}

// A negative place counts from the end.
Value lower_extract(Call& call) {
  Assembler& code = call.code();
  const Value past_end = code.apply(Op::add, {code.apply(Op::list_size, {call[0]}), code.integer(1)});
  const Value place =
      code.select(code.apply(Op::less, {call[1], code.integer(0)}), code.apply(Op::add, {past_end, call[1]}), call[1]);
  call.valid_only_if(code.apply(Op::list_has, {call[0], place}));
  return list_element(code, call[0], place, call.type());
}

constexpr Function functions[] = {
    {"list_extract", {"a list and an integer", type_extract}, lower_extract},
};

}  // namespace

std::span<const Function> list_functions() { return functions; }

}  // namespace graphynx
