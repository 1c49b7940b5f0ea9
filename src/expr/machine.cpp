#include "expr/machine.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace graphynx {
namespace {

std::string identity_of(const Instruction& instruction) {
  const u64 head[] = {static_cast<u64>(instruction.code), static_cast<u64>(instruction.kind), instruction.detail,
                      pair(instruction.width, instruction.is_in_model ? 1 : 0), instruction.constant.word};
  std::string identity(reinterpret_cast<const char*>(head), sizeof head);
  for (const Value argument : instruction.arguments) {
    identity.append(reinterpret_cast<const char*>(&argument), sizeof argument);
  }
  return identity + instruction.constant.text;
}

bool has_effect(const Instruction& instruction) {
  return instruction.kind == Kind::none || instruction.code == Code::expand;
}

std::vector<bool> needed_values(const std::vector<Instruction>& code) {
  std::vector<bool> needed(code.size());
  for (std::size_t at = code.size(); at-- > 0;) {
    needed[at] = needed[at] || has_effect(code[at]);
    if (!needed[at]) continue;
    for (const Value argument : code[at].arguments) needed[argument] = true;
  }
  return needed;
}

// The values from before the branch at `begin` that both it and later code read.
std::vector<Value> shared_with_later_code(const std::vector<Instruction>& code, Value begin, Value end,
                                          const std::vector<Value>& last_use) {
  std::vector<Value> read;
  for (Value inside = begin; inside < end; ++inside) {
    for (const Value argument : code[inside].arguments) {
      if (argument < begin && code[argument].code != Code::constant) read.push_back(argument);
    }
  }
  std::erase_if(read, [&](Value value) { return last_use[value] < end; });
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  return read;
}

}  // namespace

Value Assembler::constant(Kind kind, Scalar value) {
  return compute({.code = Code::constant, .kind = kind, .constant = std::move(value)});
}

Value Assembler::number(Kind kind, f64 value) {
  if (kind == Kind::flag) return flag(value != 0);
  if (kind == Kind::i64) return integer(static_cast<i64>(value));
  return constant(kind, {word_of_float(kind == Kind::f32 ? DType::f32 : DType::f64, value)});
}

bool Assembler::is_flag(Value value, bool wanted) const {
  return is_constant(value) && (code_[value].constant.word != 0) == wanted;
}

std::optional<Value> Assembler::simplify(Op op, const std::vector<Value>& arguments) {
  const Value a = arguments[0];
  if (op == Op::both || op == Op::either) {
    const Value b = arguments[1];
    const bool neutral = op == Op::both;
    if (a == b || is_flag(b, neutral) || is_flag(a, !neutral)) return a;
    if (is_flag(a, neutral) || is_flag(b, !neutral)) return b;
  }
  if (op == Op::select && (is_flag(a, true) || arguments[1] == arguments[2])) return arguments[1];
  if (op == Op::select && is_flag(a, false)) return arguments[2];
  if (op == Op::remainder_unsigned && is_constant(arguments[1])) {
    const u64 divisor = code_[arguments[1]].constant.word;
    if (std::has_single_bit(divisor)) return apply(Op::bit_and, {a, integer(static_cast<i64>(divisor - 1))});
  }
  const Instruction& inner = code_[a];
  if (op == Op::invert && inner.code == Code::primitive && primitives()[inner.detail].op == op) {
    return inner.arguments[0];
  }
  return {};
}

Value Assembler::apply(Op op, std::vector<Value> arguments) {
  if (const std::optional<Value> simpler = simplify(op, arguments)) return *simpler;
  std::array<Kind, 3> kinds{};
  std::array<const Scalar*, 3> constants{};
  u32 width = 1;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Instruction& argument = code_[arguments[i]];
    kinds.at(i) = argument.kind;
    constants.at(i) = &argument.constant;
    width = std::max(width, argument.width);
  }
  const u32 index = find_primitive(op, kinds);
  const Primitive& primitive = primitives()[index];
  if (std::ranges::all_of(arguments, [&](Value value) { return is_constant(value); })) {
    return constant(primitive.result, primitive.evaluate(constants));
  }
  return compute({Code::primitive, primitive.result, std::move(arguments), index, width});
}

Value Assembler::compute(Instruction instruction) {
  instruction.is_in_model = is_in_model_ && instruction.code != Code::constant;
  const auto [entry, is_new] = known_.try_emplace(identity_of(instruction), static_cast<Value>(code_.size()));
  if (!is_new) return entry->second;
  if (!branches_.empty()) branches_.back().push_back(entry);
  return perform(std::move(instruction));
}

Value Assembler::perform(Instruction instruction) {
  code_.push_back(std::move(instruction));
  return static_cast<Value>(code_.size() - 1);
}

void Assembler::begin_branch() {
  perform({Code::begin_branch});
  branches_.emplace_back();
}

void Assembler::end_branch() {
  perform({Code::end_branch});
  for (const auto& entry : branches_.back()) known_.erase(entry);
  branches_.pop_back();
}

std::vector<Instruction> Assembler::finish() && {
  const std::vector<bool> needed = needed_values(code_);
  for (std::size_t at = 0; at < code_.size(); ++at) {
    if (!needed[at]) code_[at].arguments.clear();
  }
  const std::vector<Value> last_use = last_uses(code_);
  const std::vector<Value> branch_end = branch_ends(code_);

  std::vector<Instruction> finished;
  std::vector<Value> renamed(code_.size());
  std::vector<std::vector<std::pair<Value, Value>>> names_outside;
  for (Value at = 0; at < code_.size(); ++at) {
    if (!needed[at]) continue;
    renamed[at] = static_cast<Value>(finished.size());
    Instruction& instruction = finished.emplace_back(code_[at]);
    for (Value& argument : instruction.arguments) argument = renamed[argument];
    if (code_[at].code == Code::begin_branch) {
      names_outside.emplace_back();
      for (const Value shared : shared_with_later_code(code_, at, branch_end[at], last_use)) {
        names_outside.back().emplace_back(shared, renamed[shared]);
        finished.push_back({Code::copy, code_[shared].kind, {renamed[shared]}, 0, code_[shared].width});
        renamed[shared] = static_cast<Value>(finished.size() - 1);
      }
    } else if (code_[at].code == Code::end_branch) {
      for (const auto& [value, name] : names_outside.back()) renamed[value] = name;
      names_outside.pop_back();
    }
  }
  return finished;
}

std::vector<Value> branch_ends(const std::vector<Instruction>& code) {
  std::vector<Value> ends(code.size());
  std::vector<Value> open{static_cast<Value>(code.size())};
  for (auto at = static_cast<Value>(code.size()); at-- > 0;) {
    if (code[at].code == Code::end_branch) open.push_back(at);
    ends[at] = open.back();
    if (code[at].code == Code::begin_branch) open.pop_back();
  }
  return ends;
}

std::vector<Value> last_uses(const std::vector<Instruction>& code) {
  std::vector<Value> last(code.size());
  std::iota(last.begin(), last.end(), 0);
  for (Value at = 0; at < code.size(); ++at) {
    for (const Value argument : code[at].arguments) last[argument] = at;
  }
  return last;
}

}  // namespace graphynx
