#include "expr/tape.hpp"

#include "base/errors.hpp"

namespace graphynx {
namespace {

thread_local Tape current_tape;

int operand_count(TapeOp op) {
  if (op == TapeOp::input || op == TapeOp::constant) return 0;
  if (op == TapeOp::select || op == TapeOp::fma) return 3;
  const bool is_unary = op == TapeOp::convert || op == TapeOp::negate || op == TapeOp::bit_not ||
                        (op >= TapeOp::fabs && op <= TapeOp::erf);
  return is_unary ? 1 : 2;
}

// `type` is that of the operands.
Op primitive_for(TapeOp op, const DType& type) {
  const bool is_flag = type == DType::boolean;
  const bool is_u64 = type == DType::u64;
  switch (op) {
    case TapeOp::select: return Op::select;
    case TapeOp::negate: return Op::negate;
    case TapeOp::add: return Op::add;
    case TapeOp::subtract: return Op::subtract;
    case TapeOp::multiply: return Op::multiply;
    case TapeOp::divide: return is_u64 ? Op::divide_unsigned : Op::divide;
    case TapeOp::fmod:
    case TapeOp::remainder: return is_u64 ? Op::remainder_unsigned : Op::remainder;
    case TapeOp::bit_not: return Op::invert;
    case TapeOp::bit_and: return is_flag ? Op::both : Op::bit_and;
    case TapeOp::bit_or: return is_flag ? Op::either : Op::bit_or;
    case TapeOp::bit_xor: return Op::bit_xor;
    case TapeOp::shift_left: return Op::shift_left;
    case TapeOp::shift_right: return type.is_unsigned() ? Op::shift_right_unsigned : Op::shift_right;
    case TapeOp::equal: return Op::equal;
    case TapeOp::less: return Op::less;
    case TapeOp::at_most: return Op::at_most;
    case TapeOp::fabs: return Op::abs;
    case TapeOp::floor: return Op::floor;
    case TapeOp::ceil: return Op::ceil;
    case TapeOp::trunc: return Op::trunc;
    case TapeOp::round: return Op::round_half_away;
    case TapeOp::rint: return Op::round_half_even;
    case TapeOp::sqrt: return Op::sqrt;
    case TapeOp::exp: return Op::exp;
    case TapeOp::log: return Op::log;
    case TapeOp::log2: return Op::log2;
    case TapeOp::log10: return Op::log10;
    case TapeOp::sin: return Op::sin;
    case TapeOp::cos: return Op::cos;
    case TapeOp::tan: return Op::tan;
    case TapeOp::atan: return Op::atan;
    case TapeOp::tanh: return Op::tanh;
    case TapeOp::erf: return Op::erf;
    case TapeOp::pow: return Op::power;
    case TapeOp::fma: return Op::multiply_add;
    default: broken_invariant("a traced operation is not known");
  }
}

Value lower_node(Assembler& code, const Tape& tape, const TapeNode& node, std::vector<Value> operands) {
  const DType type = tape.nodes[node.a].type;
  if (node.op == TapeOp::convert) return convert_as_cpp(code, operands[0], type, node.type);
  if (type.is_integer() && (node.op == TapeOp::negate || node.op == TapeOp::bit_not))
    return wrap(code, code.apply(Op::subtract, {code.integer(node.op == TapeOp::negate ? 0 : -1), operands[0]}), type);
  if (type == DType::u64 && (node.op == TapeOp::less || node.op == TapeOp::at_most)) {
    for (Value& operand : operands) operand = code.apply(Op::bit_xor, {operand, code.integer(INT64_MIN)});
  }
  const Value result = code.apply(primitive_for(node.op, type), std::move(operands));
  return type.is_integer() && node.type != DType::boolean ? wrap(code, result, type) : result;
}

}  // namespace

Tape& detail::start_tape() {
  current_tape.nodes.clear();
  current_tape.constants.clear();
  current_tape.element = current_tape.combined = current_tape.identity = 0;
  return current_tape;
}

u32 detail::record(const TapeNode& node) {
  current_tape.nodes.push_back(node);
  return static_cast<u32>(current_tape.nodes.size() - 1);
}

u32 detail::record_constant(DType::Id type, u64 word) {
  current_tape.constants.push_back(word);
  return record({TapeOp::constant, type, static_cast<u32>(current_tape.constants.size() - 1)});
}

Value convert_as_cpp(Assembler& code, Value value, const DType& from, const DType& to) {
  if (to == DType::boolean) return code.invert(code.apply(Op::equal, {value, code.number(kind_of(from), 0)}));
  if (to == DType::f32) return code.apply(from == DType::u64 ? Op::unsigned_to_f32 : Op::to_f32, {value});
  if (to == DType::f64) return code.apply(from == DType::u64 ? Op::unsigned_to_f64 : Op::to_f64, {value});
  if (from.is_integer()) return wrap(code, value, to);
  if (to != DType::u64 || from == DType::boolean) return wrap(code, code.apply(Op::to_i64, {value}), to);
  return code.apply(Op::to_u64, {from == DType::f32 ? code.apply(Op::to_f64, {value}) : value});
}

Value wrap(Assembler& code, Value value, const DType& type) {
  const auto spare_bits = static_cast<i64>(64 - 8 * type.size());
  if (spare_bits == 0) return value;
  if (type.is_unsigned())
    return code.apply(Op::bit_and, {value, code.integer(static_cast<i64>(~u64{0} >> spare_bits))});
  return code.apply(Op::shift_right,
                    {code.apply(Op::shift_left, {value, code.integer(spare_bits)}), code.integer(spare_bits)});
}

Value lower_tape(Assembler& code, const Tape& tape, u32 root, const std::function<Value(u32 node)>& leaf) {
  const auto operands_of = [&](u32 at) {
    const TapeNode& node = tape.nodes.at(at);
    std::vector<u32> operands{node.a, node.b, node.c};
    operands.resize(operand_count(node.op));
    for (const u32 operand : operands) {
      if (operand >= at)
        throw PipelineError("a kernel's body uses a traced value from an earlier call",
                            "keep none in a static or global variable");
    }
    return operands;
  };
  std::vector<bool> is_needed(root + 1);
  is_needed[root] = true;
  for (u32 at = root + 1; at-- > 0;) {
    for (const u32 operand : is_needed[at] ? operands_of(at) : std::vector<u32>()) is_needed[operand] = true;
  }
  std::vector<Value> values(root + 1);
  for (u32 at = 0; at <= root; ++at) {
    if (!is_needed[at]) continue;
    std::vector<Value> operands = operands_of(at);
    for (Value& operand : operands) operand = values[operand];
    values[at] = operands.empty() ? leaf(at) : lower_node(code, tape, tape.nodes[at], std::move(operands));
  }
  return values[root];
}

std::vector<Instruction> lower_tape(const Tape& tape, u32 root) {
  Assembler code;
  const auto load = [&](u32 node) { return code.compute({Code::load, kind_of(tape.nodes[node].type), {}, node}); };
  code.perform({Code::emit, Kind::none, {lower_tape(code, tape, root, load)}});
  return std::move(code).finish();
}

}  // namespace graphynx
