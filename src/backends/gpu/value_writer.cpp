#include "backends/gpu/value_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/strings.hpp"

namespace graphynx::gpu {
namespace {

struct KindSpelling {
  std::string_view type;
  std::string_view from_word;
  std::string_view to_word;
};

const KindSpelling& spelling_of(Kind kind) {
  static constexpr KindSpelling spellings[] = {
      {},
      {"bool", "({} != 0)", "(u64){}"},
      {"i64", "(i64){}", "(u64){}"},
      {"f32", "gx_bits_f32((u32){})", "(u64)gx_f32_bits({})"},
      {"f64", "gx_bits_f64({})", "gx_f64_bits({})"},
      {"struct GxText", "gx_load_text(work, tables, {})", "gx_store_text(cx, {})"},
  };
  return spellings[static_cast<int>(kind)];
}

std::string from_word(Kind kind, std::string_view word) {
  return fmt::format(fmt::runtime(spelling_of(kind).from_word), word);
}

std::vector<f32> with_padded_rows(const std::vector<f32>& matrix, std::size_t columns, std::size_t padded) {
  std::vector<f32> out(matrix.size() / columns * padded);
  for (std::size_t i = 0; i < matrix.size(); ++i) out[i / columns * padded + i % columns] = matrix[i];
  return out;
}

}  // namespace

ValueWriter::ValueWriter(const Program& program, StageData& data)
    : program_(program), code_(program.code), data_(data) {
  for (const LookupTable& table : program.tables) lookups_.push_back(data.add_lookup(table));
  bool changes_case = false;
  for (Value at = 0; at < code_.size(); ++at) {
    const Instruction& instruction = code_[at];
    if (instruction.code == Code::weights)
      constants_[at] = data.add_parameters({data.add(program.weights[instruction.detail])});
    if (instruction.code == Code::constant) {
      const bool is_text = instruction.kind == Kind::text;
      constants_[at] = data.add_parameters(
          {is_text ? data.add_text(instruction.constant.text) | GX_IN_TABLES : instruction.constant.word});
    }
    if (instruction.code == Code::primitive) {
      const Op op = primitives()[instruction.detail].op;
      changes_case = changes_case || op == Op::upper || op == Op::lower;
    }
  }
  if (changes_case) data.add_case_table();
  for (std::size_t next = 1; const ColumnId column : program.stage->inputs) {
    input_columns_.push_back(next);
    next += 1 + program.stage->graph->columns[column].type.row_width();
  }
}

std::string ValueWriter::use(Value value, std::string_view element) const {
  const Instruction& instruction = code_[value];
  if (instruction.code == Code::constant)
    return from_word(instruction.kind, fmt::format("P[{}]", constants_.at(value)));
  if (instruction.width == 1) element = "0";
  if (instruction.code == Code::weights)
    return fmt::format("((GX_GLOBAL const f32*)(tables + P[{}]))[{}]", constants_.at(value), element);
  return instruction.width == 1 ? fmt::format("v{}", value) : fmt::format("v{}[{}]", value, element);
}

std::string ValueWriter::as_word(Value value, std::string_view element) const {
  return fmt::format(fmt::runtime(spelling_of(code_[value].kind).to_word), use(value, element));
}

std::string ValueWriter::for_elements(Value value, std::string_view statement) const {
  return fmt::format("for (u32 e = 0; e < {}; ++e) {};\n", code_[value].width, statement);
}

void ValueWriter::add_array(std::string_view type, std::string_view name, std::size_t size) {
  arrays_ += fmt::format("{} {}[{}];\n", type, name, std::max<std::size_t>(size, 1));
}

// The expression may use `e`, the element.
std::string ValueWriter::declare(Value value, std::string_view expression) {
  const Instruction& instruction = code_[value];
  if (instruction.width == 1)
    return fmt::format("const {} v{} = {};\n", spelling_of(instruction.kind).type, value, expression);
  add_array(spelling_of(instruction.kind).type, fmt::format("v{}", value), instruction.width);
  return for_elements(value, fmt::format("v{}[e] = {}", value, expression));
}

std::string ValueWriter::load(Value value, std::size_t column) {
  return declare(value, from_word(code_[value].kind, fmt::format("in[({}{}) * in_stride]", column,
                                                                 code_[value].width == 1 ? "" : " + e")));
}

std::string ValueWriter::call(u32 primitive, const std::vector<std::string>& arguments) {
  ensure(!primitives()[primitive].is_host_only(), "a GPU took a step that only the host can run");
  primitives_.insert(primitive);
  return fmt::format("gx_op{}(cx, {})", primitive, join(arguments, ", "));
}

std::string ValueWriter::primitive(Value value) {
  std::vector<std::string> arguments;
  arguments.reserve(code_[value].arguments.size());
  for (const Value argument : code_[value].arguments) arguments.push_back(use(argument, "e"));
  return declare(value, call(static_cast<u32>(code_[value].detail), arguments));
}

std::string ValueWriter::primitive_functions() const {
  std::string source;
  for (const u32 index : primitives_) {
    const Primitive& primitive = primitives()[index];
    source += fmt::format("GX_FN {} gx_op{}(GxContext* cx", spelling_of(primitive.result).type, index);
    for (char name = 'a'; const Kind kind : primitive.arguments) {
      if (kind != Kind::none) source += fmt::format(", {} {}", spelling_of(kind).type, name++);
    }
    source += fmt::format(") {{ return {}; }}\n", primitive.spelling);
  }
  return source;
}

std::string ValueWriter::probe(Value value) {
  const Instruction& instruction = code_[value];
  const LookupTable& table = program_.tables[instruction.detail];
  const auto [words, texts] = table.index().shape();
  add_array("u64", fmt::format("words{}", value), words);
  add_array("struct GxText", fmt::format("texts{}", value), texts);
  std::string source;
  for (u32 i = 0; i < words; ++i)
    source += fmt::format("words{}[{}] = {};\n", value, i, as_word(instruction.arguments[i]));
  for (u32 i = 0; i < texts; ++i)
    source += fmt::format("texts{}[{}] = {};\n", value, i, use(instruction.arguments[words + i]));
  return source + declare(value, fmt::format("gx_probe(tables, P + {0}, words{1}, {2}, texts{1}, {3}, {4})",
                                             lookups_[instruction.detail], value, words, texts,
                                             table.repeated_row().has_value()));
}

std::string ValueWriter::field(Value value) {
  const Instruction& instruction = code_[value];
  const u32 table = high_of(instruction.detail);
  const std::string word =
      fmt::format("GX_CONST_WORDS(tables, P[{} + GX_LOOKUP_ROWS])[{} * {} + {}]", lookups_[table],
                  use(instruction.arguments[0]), program_.tables[table].row_words(), low_of(instruction.detail));
  if (instruction.kind != Kind::text) return declare(value, from_word(instruction.kind, word));
  return declare(value, fmt::format("gx_text_at(tables + P[{} + GX_LOOKUP_BYTES], {})", lookups_[table], word));
}

std::string ValueWriter::fill(std::string_view array, std::span<const Value> parts) const {
  std::string source;
  for (u32 filled = 0; const Value part : parts) {
    const u32 width = code_[part].width;
    source += width == 1 ? fmt::format("{}[{}] = {};\n", array, filled, use(part))
                         : for_elements(part, fmt::format("{}[{} + e] = {}", array, filled, use(part, "e")));
    filled += width;
  }
  return source;
}

// Each thread works through the layer a few outputs at a time. All threads read the same weight together, so the cache
// broadcasts it. The loops stay loops: unrolled, even a small network takes ten seconds to compile.
std::string ValueWriter::dense(Value value) {
  const Instruction& instruction = code_[value];
  const Layer& layer = program_.layers[instruction.detail];
  const std::size_t tile = std::min<std::size_t>(4, (layer.outputs + 3) / 4);
  const std::size_t padded = round_up(layer.outputs, 4 * tile);
  const auto matrix = [&](const std::vector<f32>& values) {
    const u64 offset = data_.add(with_padded_rows(values, layer.outputs, padded));
    return fmt::format("((GX_GLOBAL const f32x4*)(tables + P[{}]))", data_.add_parameters({offset}));
  };
  const std::string each = fmt::format("GX_UNROLL for (u32 t = 0; t < {}; ++t)", tile);
  const std::span<const Value> arguments = instruction.arguments;
  const std::span<const Value> categories = arguments.last(layer.lookups.size());
  const std::string result = fmt::format("{}{}", layer.outputs == 1 ? "sums" : "v", value);

  add_array("f32", result, padded);
  const std::span<const Value> parts = arguments.first(arguments.size() - categories.size());
  const bool is_one_array = parts.size() == 1 && code_[parts[0]].width > 1;
  const std::string inputs = is_one_array ? fmt::format("v{}", parts[0]) : fmt::format("inputs{}", value);
  if (!is_one_array) add_array("f32", inputs, layer.inputs);

  std::string source = is_one_array ? "" : fill(inputs, parts);
  source += fmt::format("GX_NO_UNROLL for (u32 n = 0; n < {}; n += {}) {{\nf32x4 s[{}];\n", padded / 4, tile, tile);
  source += fmt::format("{} s[t] = {}[n + t];\n", each, matrix(layer.bias));
  for (std::size_t i = 0; i < categories.size(); ++i) {
    source += fmt::format("{} s[t] = gx_add4(s[t], {}[{} * {} + n + t]);\n", each, matrix(layer.lookups[i]),
                          use(categories[i]), padded / 4);
  }
  source += fmt::format(
      "GX_UNROLL_4 for (i32 k = 0; k < {}; ++k) {{ {} s[t] = gx_fma4({}[k], {}[k * {} + n + t], s[t]); }}\n",
      layer.inputs, each, inputs, matrix(layer.weights), padded / 4);
  source += fmt::format("{} gx_put4({} + 4 * (n + t), s[t], {});\n}}\n", each, result, layer.has_relu);
  return layer.outputs == 1 ? source + declare(value, result + "[0]") : source;
}

std::string ValueWriter::forest(Value value) {
  const Instruction& instruction = code_[value];
  const std::size_t parameters = data_.add_forest(*program_.forests[instruction.detail]);
  const std::string_view type = spelling_of(instruction.kind).type;
  add_array("u32", fmt::format("columns{}", value), 2 * instruction.arguments.size());
  add_array(type, fmt::format("sums{}", value), instruction.width);
  std::string source;
  for (std::size_t slot = 0; const Value rank : instruction.arguments)
    source +=
        fmt::format("gx_forest_bin(tables, P + {}, {}, {}, columns{});\n", parameters, slot++, as_word(rank), value);
  source += fmt::format("gx_forest_sum_{0}(tables, P + {1}, columns{2}, sums{2}, {3});\n", type, parameters, value,
                        instruction.width);
  return source + declare(value, fmt::format("sums{}[{}]", value, instruction.width == 1 ? "0" : "e"));
}

std::string ValueWriter::define(Value value) {
  const Instruction& instruction = code_[value];
  const std::vector<Value>& arguments = instruction.arguments;
  switch (instruction.code) {
    case Code::constant:
    case Code::weights: return "";
    case Code::primitive: return primitive(value);
    case Code::load: return load(value, input_columns_[high_of(instruction.detail)] + 1 + low_of(instruction.detail));
    case Code::load_valid: return load(value, input_columns_[instruction.detail]);
    case Code::copy: return declare(value, use(arguments[0], "e"));
    case Code::probe: return probe(value);
    case Code::field: return field(value);
    case Code::pack:
      add_array(spelling_of(instruction.kind).type, fmt::format("v{}", value), instruction.width);
      return fill(fmt::format("v{}", value), arguments);
    case Code::element: return declare(value, use(arguments[0], std::to_string(instruction.detail)));
    case Code::dense: return dense(value);
    case Code::forest: return forest(value);
    case Code::reduce: {
      const std::string total = use(value);
      const std::string step = call(static_cast<u32>(instruction.detail), {total, use(arguments[0], "e")});
      return fmt::format("{} {} = {};\n", spelling_of(instruction.kind).type, total, use(arguments[0])) +
             for_elements(arguments[0], fmt::format("if (e > 0) {} = {}", total, step));
    }
    default: broken_invariant("this instruction computes no value");
  }
}

}  // namespace graphynx::gpu
