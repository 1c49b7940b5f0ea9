#include "backends/webgpu/value_writer.hpp"

#include <fmt/format.h>

#include "backends/gpu/embedded.hpp"
#include "backends/webgpu/spellings.hpp"
#include "base/errors.hpp"
#include "base/strings.hpp"
#include "models/ops/forest.hpp"

namespace graphynx::webgpu {
namespace {

// From the byte offset of an element to its value.
std::string_view loader_of(const DType& type) {
  switch (type.id()) {
    case DType::boolean: return "(load8({}) != 0)";
    case DType::u8: return "i64(load8({}))";
    case DType::i8: return "extend(load8({}), 8)";
    case DType::u16: return "i64(load16({}))";
    case DType::i16: return "extend(load16({}), 16)";
    case DType::u32: return "from_word(load32({}))";
    case DType::i32:
    case DType::date: return "extend(load32({}), 32)";
    case DType::f16: return "widen_f16(load16({}))";
    case DType::bf16: return "(load16({}) << 16)";
    case DType::f32: return "load32({})";
    case DType::f64: return "load64({})";
    default: return "as_i64(load64({}))";
  }
}

std::string for_elements(u32 width, std::string_view statement) {
  return fmt::format("for (var e = 0u; e < {}; e++) {{ {}; }}\n", width, statement);
}

// The index in `tables` at which an array starts.
std::string array_at(std::size_t parameter) { return fmt::format("tables[{}] / 4", 2 * parameter); }

}  // namespace

ValueWriter::ValueWriter(const graphynx::Program& program, const Features& features, gpu::StageData& data)
    : program_(program),
      code_(program.code),
      features_(features),
      data_(data),
      reads_valid_(program.stage->inputs.size()),
      reads_values_(program.stage->inputs.size()) {
  for (const LookupTable& table : program.tables) lookups_.push_back(data.add_lookup(table));
  for (Value at = 0; at < code_.size(); ++at) {
    const Instruction& instruction = code_[at];
    if (instruction.code == Code::weights)
      constants_[at] = data.add_parameters({data.add(program.weights[instruction.detail])});
    if (instruction.code != Code::constant) continue;
    const bool is_text = instruction.kind == Kind::text;
    constants_[at] =
        data.add_parameters({is_text ? data.add_text(instruction.constant.text) : instruction.constant.word});
  }
}

std::string ValueWriter::constant(Value value) const {
  const std::size_t offset = constants_.at(value) * sizeof(u64);
  switch (code_[value].kind) {
    case Kind::flag: return fmt::format("(tables[{}] != 0)", offset / 4);
    case Kind::f32: return fmt::format("tables[{}]", offset / 4);
    case Kind::f64: return fmt::format("table64({})", offset);
    case Kind::text: return fmt::format("table_text(0, table64({}))", offset);
    default: return fmt::format("as_i64(table64({}))", offset);
  }
}

std::string ValueWriter::load(u32 column, u32 element) {
  reads_values_[column] = true;
  const TensorType& type = program_.stage->graph->columns[program_.stage->inputs[column]].type;
  if (type.dtype.is_variable())
    return fmt::format("load_text(input[{}], input[{}], row)", values_offset(column), text_offset(column));
  const std::size_t size = type.dtype.size();
  return fmt::format(
      fmt::runtime(loader_of(type.dtype)),
      fmt::format("input[{}] + {} * row + {}", values_offset(column), size * type.row_width(), size * element));
}

std::string ValueWriter::use(Value value, std::string_view element) {
  const Instruction& instruction = code_[value];
  if (instruction.width == 1) element = "0";
  switch (instruction.code) {
    case Code::constant: return constant(value);
    case Code::weights: return fmt::format("tables[{} + {}]", array_at(constants_.at(value)), element);
    case Code::copy: return use(instruction.arguments[0], element);
    case Code::load: return load(high_of(instruction.detail), low_of(instruction.detail));
    case Code::load_valid:
      reads_valid_[instruction.detail] = true;
      return fmt::format("(load8(input[{}] + row) != 0)", valid_offset(instruction.detail));
    default: return instruction.width == 1 ? fmt::format("v{}", value) : fmt::format("v{}[{}]", value, element);
  }
}

std::string ValueWriter::as_lane(Value value, u32 half) {
  const Kind kind = code_[value].kind;
  if (lanes_for(kind) == 1) return fmt::format("u32({})", use(value));
  if (kind == Kind::text) return fmt::format("{}[{}]", use(value), half);
  return fmt::format("u32(bitcast<u64>({}) >> {})", use(value), 32 * half);
}

// The expression may use `e`, the element.
std::string ValueWriter::declare(Value value, std::string_view expression) const {
  const u32 width = code_[value].width;
  if (width == 1) return fmt::format("let v{} = {};\n", value, expression);
  return fmt::format("var v{}: array<{}, {}>;\n", value, type_of(code_[value].kind), width) +
         for_elements(width, fmt::format("v{}[e] = {}", value, expression));
}

std::string ValueWriter::call(const Instruction& instruction, const std::vector<std::string>& arguments) {
  const Primitive& primitive = primitives()[instruction.detail];
  const std::string name = fmt::format("{}{}", instruction.is_in_model ? "model_op" : "op", instruction.detail);
  if (std::string& function = functions_[name]; function.empty()) {
    const std::optional<std::string> spelling = spelling_of(primitive, features_, instruction.is_in_model);
    ensure(spelling.has_value(), "WebGPU took a step that it cannot run");
    function = function_of(primitive, name, *spelling);
  }
  return fmt::format("{}({})", name, join(arguments, ", "));
}

std::string ValueWriter::primitive_functions() const {
  std::string source;
  for (const auto& [name, function] : functions_) source += function;
  return source;
}

std::string ValueWriter::pack(std::string_view name, std::span<const Value> parts, u32 width) {
  const Kind kind = parts.empty() ? Kind::f32 : code_[parts[0]].kind;
  std::string source = fmt::format("var {}: array<{}, {}>;\n", name, type_of(kind), std::max(width, 1U));
  for (u32 filled = 0; const Value part : parts) {
    source += code_[part].width == 1
                  ? fmt::format("{}[{}] = {};\n", name, filled, use(part))
                  : for_elements(code_[part].width, fmt::format("{}[{} + e] = {}", name, filled, use(part, "e")));
    filled += code_[part].width;
  }
  return source;
}

std::string ValueWriter::probe(Value value) {
  const std::vector<Value>& arguments = code_[value].arguments;
  ensure(program_.tables[code_[value].detail].index().shape().words == 1, "WebGPU took a join");
  const bool has_text = arguments.size() == 2;
  return declare(value, fmt::format("probe({}, as_u64({}), {}, {})", lookups_[code_[value].detail], use(arguments[0]),
                                    has_text, has_text ? use(arguments[1]) : "vec2u()"));
}

// Four outputs at a time. The last four may run past a row of weights, into sums that are dropped.
std::string ValueWriter::dense(Value value, std::string_view is_wanted) {
  const Instruction& instruction = code_[value];
  const Layer& layer = program_.layers[instruction.detail];
  const std::span<const Value> categories = std::span(instruction.arguments).last(layer.lookups.size());
  const auto parts = std::span(instruction.arguments).first(instruction.arguments.size() - categories.size());
  const auto matrix = [&](const std::vector<f32>& values) {
    return array_at(data_.add_parameters({data_.add(values)}));
  };
  const std::string sums = fmt::format("{}{}", layer.outputs == 1 ? "sums" : "v", value);

  std::string source = pack(fmt::format("inputs{}", value), parts, layer.inputs);
  source += fmt::format("var {}: array<u32, {}>;\n", sums, round_up(layer.outputs, 4));
  source += fmt::format("for (var n = 0u; {} & (n < {}); n += 4) {{\nvar sum = four_floats({} + n);\n", is_wanted,
                        layer.outputs, matrix(layer.bias));
  for (std::size_t i = 0; i < categories.size(); ++i)
    source += fmt::format("sum += four_floats({} + u32({}) * {} + n);\n", matrix(layer.lookups[i]), use(categories[i]),
                          layer.outputs);
  source += fmt::format("let weights = {} + n;\n", matrix(layer.weights));
  source += for_elements(
      layer.inputs,
      fmt::format("sum = fma(vec4f(number(inputs{}[e])), four_floats(weights + e * {}), sum)", value, layer.outputs));
  for (int i = 0; i < 4; ++i)
    source += fmt::format("{0}[n + {1}] = {2}(bits(sum[{1}]));\n", sums, i, layer.has_relu ? "relu" : "");
  return source + "}\n" + (layer.outputs == 1 ? declare(value, sums + "[0]") : "");
}

std::string ValueWriter::forest(Value value, std::string_view is_wanted) {
  const Instruction& instruction = code_[value];
  std::size_t columns = 1;
  for (const auto& each : program_.forests) columns = std::max(columns, 2 * each->features.size());
  functions_["forest"] =
      fmt::format("var<private> forest_columns: array<u32, {}>;\n{}", columns, gpu::embedded_source("forest.wgsl"));

  const std::size_t forest = data_.add_forest(*program_.forests[instruction.detail]);
  const bool is_single = instruction.kind == Kind::f32;
  const auto leaf = [&](std::string_view place) {
    return is_single ? fmt::format("tables[{} + {}]", array_at(forest + 1), place)
                     : fmt::format("table64(tables[{}] + 8 * ({}))", 2 * (forest + 1), place);
  };
  const std::string sums = fmt::format("sums{}", value);
  std::string source = fmt::format("var {}: array<{}, {}>;\n", sums, type_of(instruction.kind), instruction.width);
  source += for_elements(instruction.width, fmt::format("{}[e] = {}", sums, leaf("e")));
  for (std::size_t slot = 0; const Value rank : instruction.arguments)
    source += fmt::format("forest_bin({}, {}, as_u64({}));\n", forest, slot++, use(rank));
  source += fmt::format(
      "for (var n = 0u; {} & (n < tables[{}]); n++) {{\nlet tree = {} + 6 * n;\nlet leaf = forest_leaf({}, tree);\n"
      "for (var e = 0u; e < tables[tree + 5]; e++) {{\nlet to = tables[tree + 4] + e;\n{}[to] = {}({}[to], "
      "{});\n}}\n}}\n",
      is_wanted, 2 * (forest + 4), array_at(forest), forest, sums, is_single ? "add32" : "add64", sums,
      leaf("leaf + e"));
  return source + declare(value, sums + (instruction.width == 1 ? "[0]" : "[e]"));
}

std::string ValueWriter::define(Value value, std::string_view is_wanted) {
  const Instruction& instruction = code_[value];
  const std::vector<Value>& arguments = instruction.arguments;
  switch (instruction.code) {
    case Code::primitive: {
      std::vector<std::string> operands;
      operands.reserve(arguments.size());
      for (const Value argument : arguments) operands.push_back(use(argument, "e"));
      return declare(value, call(instruction, operands));
    }
    case Code::probe: return probe(value);
    case Code::pack: return pack(fmt::format("v{}", value), arguments, instruction.width);
    case Code::element: return declare(value, use(arguments[0], std::to_string(instruction.detail)));
    case Code::dense: return dense(value, is_wanted);
    case Code::forest: return forest(value, is_wanted);
    case Code::reduce:
      return fmt::format("var v{} = {};\n", value, use(arguments[0])) +
             for_elements(code_[arguments[0]].width - 1,
                          fmt::format("v{} = {}", value, call(instruction, {use(value), use(arguments[0], "e + 1")})));
    default: return "";
  }
}

}  // namespace graphynx::webgpu
