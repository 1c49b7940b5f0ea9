#include "expr/traced_function.hpp"

#include "base/errors.hpp"
#include "expr/lowering.hpp"

namespace graphynx {
namespace {

Value lower_traced(Call& call) {
  const auto& function = static_cast<const TracedFunction&>(call.function());
  const Tape& tape = function.tape;
  Assembler& code = call.code();
  return lower_tape(code, tape, tape.element, [&](u32 at) {
    const TapeNode& node = tape.nodes[at];
    if (node.op == TapeOp::constant) {
      const DType type = node.type;
      const Value word = code.constant(kind_of(type), {tape.constants[node.a]});
      return type.is_signed() ? wrap(code, word, type) : word;
    }
    if (node.a >= call.size())
      throw PipelineError(function.label + " uses the index of an element, and rows have none",
                          "make it a zip, and give it a column in place of the index");
    return call[node.a];
  });
}

}  // namespace

TracedFunction::TracedFunction(std::string_view kernel, Tape traced, int inputs)
    : Function{{}, {}, lower_traced, {}, Nulls::propagate, Notation::traced},
      label("kernel " + std::string(kernel)),
      tape(std::move(traced)) {
  name = label;
  // A trace starts with its inputs.
  for (int input = 0; input < inputs; ++input) signature.arguments.emplace_back(tape.nodes[input].type);
  signature.result = tape.nodes[tape.element].type;
}

}  // namespace graphynx
