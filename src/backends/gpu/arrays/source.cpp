#include "backends/gpu/arrays/source.hpp"

#include <fmt/format.h>

#include "backends/gpu/embedded.hpp"
#include "expr/tape.hpp"

namespace graphynx::gpu {
namespace {

std::string stored_type(const DType& type) { return type == DType::boolean ? "u8" : type.name(); }

std::string_view type_of(Kind kind) {
  constexpr std::string_view types[] = {"", "u8", "i64", "f32", "f64"};
  return types[static_cast<int>(kind)];
}

std::string from_word(const DType& type, const std::string& word) {
  if (type == DType::f32) return fmt::format("gx_bits_f32((u32){})", word);
  return type == DType::f64 ? fmt::format("gx_bits_f64({})", word) : fmt::format("({}){}", stored_type(type), word);
}

std::string leaf(const TapeNode& node) {
  constexpr const char* inputs[] = {"first", "second", "index", "left", "right"};
  return node.op == TapeOp::input ? inputs[node.a] : from_word(node.type, fmt::format("args->words[{}]", node.a));
}

std::string statement(const Tape& tape, const std::vector<Instruction>& code, Value at) {
  const Instruction& instruction = code[at];
  if (instruction.code == Code::emit) return fmt::format("return (GxOut)v{};\n", instruction.arguments[0]);
  const std::string declared = fmt::format("{} v{}", type_of(instruction.kind), at);
  if (instruction.code == Code::load) return fmt::format("{} = {};\n", declared, leaf(tape.nodes[instruction.detail]));
  if (instruction.code == Code::constant) {
    const DType type =
        instruction.kind == Kind::f32 ? DType::f32 : (instruction.kind == Kind::f64 ? DType::f64 : DType::i64);
    return fmt::format("{} = {};\n", declared, from_word(type, fmt::format("{}UL", instruction.constant.word)));
  }
  std::string operands;
  for (char letter = 'a'; const Value operand : instruction.arguments)
    operands += fmt::format("const {} {} = v{}; ", type_of(code[operand].kind), letter++, operand);
  return fmt::format("{}; {{ {}v{} = {}; }}\n", declared, operands, at, primitives()[instruction.detail].spelling);
}

std::string body_of(const Tape& tape, u32 root) {
  const std::vector<Instruction> code = lower_tape(tape, root);
  std::string body;
  for (Value at = 0; at < code.size(); ++at) body += statement(tape, code, at);
  return body;
}

}  // namespace

std::string array_source(const detail::Call& call) {
  const Tape& tape = *call.tape;
  const bool folds = is_fold(call.pattern);
  return fmt::format(R"({arithmetic}{pass}
#define GX_PATTERN {pattern}
typedef {a} GxA;
typedef {b} GxB;
typedef {out} GxOut;
typedef struct {{ GxPass pass; u64 words[{words}]; }} GxArguments;
GX_FN GxOut gx_element(const GxArguments* args, GxA first, GxB second, u64 index) {{
{element}}}
GX_FN GxOut gx_combine(const GxArguments* args, GxOut left, GxOut right) {{
{combine}}}
GX_FN GxOut gx_identity(const GxArguments* args) {{
{identity}}}
{skeleton}
GX_KERNEL {entry}(GX_GLOBAL GxA* a, GX_GLOBAL GxB* b, GX_GLOBAL GxOut* out, GX_GLOBAL GxOut* totals, const GxArguments args) {{
  GX_SHARED GxShared shared;
  gx_run_tile(&args, a, b, out, totals, &shared);
}}
)",
                     fmt::arg("arithmetic", embedded_source("arithmetic.h")),
                     fmt::arg("pass", embedded_source("pass.h")), fmt::arg("pattern", static_cast<int>(call.pattern)),
                     fmt::arg("a", stored_type(call.a)), fmt::arg("b", stored_type(call.b)),
                     fmt::arg("out", stored_type(call.out)),
                     fmt::arg("words", std::max<std::size_t>(tape.constants.size(), 1)),
                     fmt::arg("element", body_of(tape, tape.element)),
                     fmt::arg("combine", folds ? body_of(tape, tape.combined) : "return left;\n"),
                     fmt::arg("identity", folds ? body_of(tape, tape.identity) : "return 0;\n"),
                     fmt::arg("skeleton", embedded_source("skeleton.h")), fmt::arg("entry", array_entry));
}

}  // namespace graphynx::gpu
