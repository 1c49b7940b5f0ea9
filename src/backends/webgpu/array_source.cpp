#include "backends/webgpu/array_source.hpp"

#include <fmt/format.h>

#include <map>

#include "backends/gpu/arrays/array_queue.hpp"
#include "backends/gpu/embedded.hpp"
#include "backends/webgpu/spellings.hpp"
#include "base/strings.hpp"
#include "expr/tape.hpp"

namespace graphynx::webgpu {
namespace {

using graphynx::detail::Pattern;

// Bytes beyond the type's own may hold anything.
std::string decode(const DType& type, const std::string& bytes) {
  if (type == DType::boolean) return fmt::format("({}.x & 0xFF) != 0", bytes);
  if (type == DType::f32) return bytes + ".x";
  if (type.size() == 8) return fmt::format("{0}(join({1}.x, {1}.y))", type == DType::f64 ? "" : "as_i64", bytes);
  if (type.is_signed()) return fmt::format("extend({}.x, {})", bytes, 8 * type.size());
  return fmt::format("from_word({}.x & {}u)", bytes, ~u32{0} >> (32 - 8 * type.size()));
}

std::string bytes_of(const TapeNode& leaf) {
  constexpr const char* inputs[] = {"first", "second", "index", "left", "right"};
  if (leaf.op == TapeOp::input) return inputs[leaf.a];
  const std::size_t word = sizeof(gpu::GxPass) / 4 + 2 * leaf.a;
  return fmt::format("vec2u(tables[{}], tables[{}])", word, word + 1);
}

std::string literal(Kind kind, u64 word) {
  if (kind == Kind::flag) return word != 0 ? "true" : "false";
  return fmt::format("{}({}{})", kind == Kind::i64 ? "as_i64" : "", word, kind == Kind::f32 ? "u" : "lu");
}

// Threads share the words of a narrow type.
std::string output_of(std::size_t size) {
  const std::string binding = "@group(0) @binding(5) var<storage, read_write> array_out: array";
  const std::string function = ";\nfn store_out(at: u32, value: vec2u) {\n";
  if (size >= 4)
    return binding + (size == 4 ? "<u32>" : "<vec2u>") + function + "array_out[at] = value" +
           (size == 4 ? ".x;\n}\n" : ";\n}\n");
  return binding + "<atomic<u32>>" + function +
         fmt::format(R"(let shift = 8 * (at * {0} % 4);
loop {{
  let old = atomicLoad(&array_out[at * {0} / 4]);
  let mixed = insertBits(old, value.x, shift, 8u * {0});
  if atomicCompareExchangeWeak(&array_out[at * {0} / 4], old, mixed).exchanged {{ break; }}
}}
}}
)",
                     size);
}

std::string_view work_of(Pattern pattern) {
  if (is_fold(pattern)) return "fold_tile(group, me);";
  if (pattern == Pattern::map) return "map_tile(group, me);";
  return "for (var i = 2048 * group + me; i < min(2048 * group + 2048, tables[0]); i += 128) { move_element(i); }";
}

class BodyWriter {
 public:
  BodyWriter(const Tape& tape, const Features& features) : tape_(tape), features_(features) {}

  std::string body_of(u32 root) {
    const std::vector<Instruction> code = lower_tape(tape_, root);
    std::string body;
    for (Value at = 0; at + 1 < code.size(); ++at) body += fmt::format("let v{} = {};\n", at, expression(code[at]));
    const Value result = code.back().arguments[0];
    if (code[result].kind == Kind::flag || code[result].kind == Kind::f32)
      return body + fmt::format("return vec2u(u32(v{}), 0);\n", result);
    return body + fmt::format("return vec2u(u32(bitcast<u64>(v{0})), high_of(bitcast<u64>(v{0})));\n", result);
  }

  std::string functions() const {
    std::string source;
    for (const auto& [primitive, function] : functions_) source += function;
    return source;
  }

 private:
  std::string expression(const Instruction& instruction) {
    if (!features_.i64 && instruction.kind != Kind::flag && instruction.kind != Kind::f32)
      throw DeviceError("it needs 64-bit integers, which this adapter lacks",
                        "such an adapter computes only with float and bool");
    if (instruction.code == Code::load)
      return decode(tape_.nodes[instruction.detail].type, bytes_of(tape_.nodes[instruction.detail]));
    if (instruction.code == Code::constant) return literal(instruction.kind, instruction.constant.word);
    const Primitive& primitive = primitives()[instruction.detail];
    const std::string name = fmt::format("op{}", instruction.detail);
    const std::optional<std::string> spelling = spelling_of(primitive, features_, true);
    if (!spelling)
      throw DeviceError(fmt::format("it {}", describe_missing(primitive, features_)),
                        "compute in float, or use another target");
    functions_.try_emplace(instruction.detail, function_of(primitive, name, *spelling));
    std::vector<std::string> operands;
    operands.reserve(instruction.arguments.size());
    for (const Value operand : instruction.arguments) operands.push_back(fmt::format("v{}", operand));
    return fmt::format("{}({})", name, join(operands, ", "));
  }

  const Tape& tape_;
  const Features& features_;
  std::map<u64, std::string> functions_;
};

}  // namespace

std::string array_source(const graphynx::detail::Call& call, const Features& features) {
  const Tape& tape = *call.tape;
  const bool folds = is_fold(call.pattern);
  BodyWriter writer(tape, features);
  std::string source = library_for(features);
  source += fmt::format(
      "const PATTERN = {};\nconst SIZE_A = {}u;\nconst SIZE_B = {}u;\nconst SIZE_OUT = {}u;\n"
      "const INDEX_IS_I32 = {};\n",
      static_cast<int>(call.pattern), DType(call.a).size(), DType(call.b).size(), DType(call.out).size(),
      call.b == DType::i32);
  source += "fn element(first: vec2u, second: vec2u, index: vec2u) -> vec2u {\n" + writer.body_of(tape.element) + "}\n";
  source += "fn combine(left: vec2u, right: vec2u) -> vec2u {\n" +
            (folds ? writer.body_of(tape.combined) : "return left;\n") + "}\n";
  source += "fn identity() -> vec2u {\n" + (folds ? writer.body_of(tape.identity) : "return vec2u();\n") + "}\n";
  return source + writer.functions() + output_of(DType(call.out).size()) +
         fmt::format(
             "{}@compute @workgroup_size(128)\n"
             "fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) me: u32) {{\n"
             "let group = id.x + {} * id.y;\nif group != 0 && 2048 * group >= tables[0] {{ return; }}\n{}\n}}\n",
             gpu::embedded_source("arrays.wgsl"), groups_in_a_row, work_of(call.pattern));
}

}  // namespace graphynx::webgpu
