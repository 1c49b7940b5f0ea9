#include "backends/webgpu/generator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/webgpu/spellings.hpp"
#include "backends/webgpu/value_writer.hpp"

namespace graphynx::webgpu {
namespace {

using Source = Generated::Source;

class Generator {
 public:
  Generator(const graphynx::Program& program, const Features& features, gpu::StageData& data)
      : program_(program), code_(program.code), features_(features), values_(program, features, data) {}

  Generated run() && {
    const auto branches = static_cast<u32>(1 + std::ranges::count(code_, Code::begin_branch, &Instruction::code));
    made_.lanes = branches;
    std::vector<std::string> statements(code_.size());
    std::vector<u32> branch_of(code_.size());
    std::vector<u32> open{0};
    for (Value at = 0, last = 0; at < code_.size(); ++at) {
      if (code_[at].code == Code::begin_branch) {
        parent_of_[++last] = open.back();
        open.push_back(last);
      }
      branch_of[at] = open.back();
      if (code_[at].code == Code::end_branch) open.pop_back();
    }
    // Outputs take their lanes first, so that those which always come back are together.
    for (const bool outputs : {true, false}) {
      for (Value at = 0; at < code_.size(); ++at) {
        const bool is_returned = code_[at].code == Code::emit || code_[at].code == Code::count;
        if (is_returned == outputs) statements[at] = write(at, branch_of[at]);
      }
      if (outputs) made_.returned_lanes = made_.lanes;
    }
    std::ranges::sort(made_.events, {}, &Generated::Event::at);

    std::string body = begin(0, "true");
    for (const std::string& statement : statements) body += statement;
    made_.reads_valid = values_.reads_valid();
    made_.reads_values = values_.reads_values();
    made_.source = fmt::format(
        "{}{}\n@compute @workgroup_size({})\nfn main(@builtin(global_invocation_id) id: vec3u) {{\n"
        "let rows = input[0];\nlet row = id.x;\nif row >= rows {{ return; }}\n{}{}}}\n",
        library_for(features_), values_.primitive_functions(), workgroup_size, body, end(0));
    return std::move(made_);
  }

 private:
  static std::string store(u32 lane, std::string_view word) {
    return fmt::format("output[{} * rows + row] = {};\n", lane, word);
  }

  // A row that leaves only notes where. Were it to jump, a compiler would nest all that follows, and lavapipe ignores
  // conditions that are nested more than 80 deep.
  static std::string is_in(u32 branch) { return fmt::format("(left{} == {}u)", branch, Generated::stayed); }
  static std::string begin(u32 branch, std::string_view enters) {
    return fmt::format("var left{} = select(0u, {}u, {});\n", branch, Generated::stayed, enters);
  }
  static std::string end(u32 branch) { return store(branch, fmt::format("left{}", branch)); }
  static std::string leave_if(u32 branch, Value at, std::string_view condition, std::string_view stores = "") {
    return fmt::format("if {} & {} {{ {}left{} = {}u; }}\n", is_in(branch), condition, stores, branch, at);
  }

  std::string write(Value at, u32 branch) {
    const Instruction& instruction = code_[at];
    const std::span<const Value> arguments = instruction.arguments;
    switch (instruction.code) {
      case Code::begin_branch: return begin(branch, is_in(parent_of_.at(branch)));
      case Code::end_branch: return end(branch);
      case Code::keep: return leave_if(branch, at, "!" + values_.use(arguments[0]));
      case Code::check:
        return leave_if(branch, at, values_.use(arguments[0]), add_event(at, branch, arguments.subspan(1), true));
      case Code::count:
      case Code::emit: return add_event(at, branch, arguments, true);
      case Code::aggregate:
        return add_event(at, branch, arguments.subspan(program_.groups.at(instruction.detail).shape.words), false);
      default: return values_.define(at, is_in(branch));
    }
  }

  std::optional<Source> on_host(Value value) const {
    while (code_[value].code == Code::copy) value = code_[value].arguments[0];
    const Instruction& origin = code_[value];
    if (origin.code == Code::load)
      return Source{Source::Place::input_values, origin.kind, high_of(origin.detail), low_of(origin.detail)};
    if (origin.code == Code::load_valid) return Source{Source::Place::input_valid, origin.kind, origin.detail};
    if (origin.code == Code::constant) return Source{Source::Place::constant, origin.kind, value};
    return {};
  }

  std::string add_event(Value at, u32 branch, std::span<const Value> values, bool is_for_host) {
    Generated::Event& event = made_.events.emplace_back(at, branch);
    std::string stores;
    for (const Value value : values) {
      const std::optional<Source> known = is_for_host ? on_host(value) : std::nullopt;
      event.sources.push_back(known.value_or(Source{Source::Place::lanes, code_[value].kind, made_.lanes}));
      if (known) continue;
      for (u32 half = 0; half < lanes_for(code_[value].kind); ++half)
        stores += store(made_.lanes++, values_.as_lane(value, half));
    }
    return stores;
  }

  const graphynx::Program& program_;
  const std::vector<Instruction>& code_;
  const Features& features_;
  ValueWriter values_;
  std::map<u32, u32> parent_of_;
  Generated made_;
};

}  // namespace

Generated generate(const graphynx::Program& program, const Features& features, gpu::StageData& data) {
  return Generator(program, features, data).run();
}

}  // namespace graphynx::webgpu
