#pragma once

#include <map>
#include <optional>
#include <vector>

#include "expr/primitives.hpp"

// The machine: straight-line code that says what happens to one row. The CPU runs it over blocks of rows, and a
// GPU compiles it for one thread a row.
namespace graphynx {

// The index of the instruction that computes it.
using Value = u32;

enum class Code : u8 {
  // Arguments are listed in order; `detail` is named last.
  constant,    // `constant`
  primitive,   // up to three values; the primitive
  row_number,  // the row's place in its batch, as a u32 in the room of an f32
  load,        // optionally the row's number, for a late load; one element of an input column, `pair(column, element)`
  load_valid,  // likewise; whether an input column is not null
  copy,        // a value, so that a branch may move its rows about

  // Which rows go on. A branch starts with the rows that are there, and gives them back at its end.
  keep,    // a flag
  check,   // a flag that marks bad rows, their origin, then the values to show; the fault site
  count,   // optionally a flag that marks the rows to count; the counter
  expand,  // how often to repeat the row; gives the repeat's number, from 0
  begin_branch,
  end_branch,

  // Lookup tables.
  probe,  // key words, then key texts; the table. See LookupTable::probe
  field,  // a row; `pair(table, word)`

  // Vectors of numbers, `width` to a row. A primitive works on them too, repeating any argument of width 1.
  pack,     // values of any width, end to end
  element,  // a vector; the index
  weights,  // the same vector in every row; the index of its floats
  dense,    // a layer's inputs, then the index of each one-hot; the layer
  forest,   // the rank of each feature that it uses; the forest
  reduce,   // a vector, from first to last; the primitive

  // Where rows leave.
  emit,       // for each column, whether it is valid and then its elements; the output. See Program::passed_inputs
  aggregate,  // key words, key texts, then for each accumulator whether to add and what; the output
};

constexpr u64 pair(u64 high, u64 low) { return high << 32 | low; }
constexpr u32 high_of(u64 pair) { return static_cast<u32>(pair >> 32); }
constexpr u32 low_of(u64 pair) { return static_cast<u32>(pair); }

struct Instruction {
  Code code = Code::constant;
  Kind kind = Kind::none;
  std::vector<Value> arguments = {};
  u64 detail = 0;
  u32 width = 1;
  Scalar constant = {};
  // A model's floats need only agree within rounding, where SQL's are exact.
  bool is_in_model = false;
};

// Appends instructions, folding constants and reusing any value that is already computed.
class Assembler {
 public:
  Value constant(Kind kind, Scalar value);
  Value flag(bool value) { return constant(Kind::flag, {value ? 1U : 0U}); }
  Value integer(i64 value) { return constant(Kind::i64, {static_cast<u64>(value)}); }
  Value number(Kind kind, f64 value);

  Value apply(Op op, std::vector<Value> arguments);
  Value both(Value a, Value b) { return apply(Op::both, {a, b}); }
  Value either(Value a, Value b) { return apply(Op::either, {a, b}); }
  Value invert(Value a) { return apply(Op::invert, {a}); }
  Value select(Value condition, Value yes, Value no) { return apply(Op::select, {condition, yes, no}); }

  // For an instruction whose only effect is its result.
  Value compute(Instruction instruction);
  // For one that must run where it stands.
  Value perform(Instruction instruction);

  // Marks what is appended from now on.
  void set_in_model(bool is_in_model) { is_in_model_ = is_in_model; }

  void begin_branch();
  void end_branch();

  const Instruction& operator[](Value value) const { return code_[value]; }
  const std::vector<Instruction>& code() const { return code_; }
  bool is_constant(Value value) const { return code_[value].code == Code::constant; }
  bool is_flag(Value value, bool wanted) const;

  // The code without unused values. A value that outlives a branch is copied for that branch.
  std::vector<Instruction> finish() &&;

 private:
  std::optional<Value> simplify(Op op, const std::vector<Value>& arguments);

  std::vector<Instruction> code_;
  bool is_in_model_ = false;
  std::map<std::string, Value> known_;
  // For each open branch, what it has added to `known_`.
  std::vector<std::vector<std::map<std::string, Value>::iterator>> branches_;
};

// For each instruction, the end of the branch that it begins or is in. Outside any branch, the end of the code.
std::vector<Value> branch_ends(const std::vector<Instruction>& code);
// For each value, the last instruction that reads it, or itself if none does.
std::vector<Value> last_uses(const std::vector<Instruction>& code);

}  // namespace graphynx
