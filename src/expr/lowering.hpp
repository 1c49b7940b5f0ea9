#pragma once

#include "expr/catalog.hpp"

namespace graphynx {

// A SQL value on the machine. Where `valid` is false, `value` is arbitrary but safe to compute with.
struct Lowered {
  Value value;
  Value valid;
};

// One way in which a row can be bad.
struct Fault {
  // Has a `{}` for each value shown.
  std::string problem;
  std::string hint;
  std::vector<DType> shown_types = {};
  // The expression, as SQL.
  std::string context = {};
};

// Turns expressions into machine code. A subclass says where columns come from and where faults go.
class Lowering {
 public:
  virtual ~Lowering() = default;

  Assembler& code() { return code_; }
  // Only rows where `guard` holds can fault.
  Lowered lower(const Expr& expr, Value guard);
  Lowered lower(const Expr& expr) { return lower(expr, code_.flag(true)); }

  virtual Lowered column(const Expr& column) = 0;
  virtual void fault(Value is_bad, const Expr& in, Fault fault, std::vector<Value> shown) = 0;
  // By a hash table, if it has those. No constant repeats.
  virtual std::optional<Value> is_among(const ExprPtr& /*expr*/, const Lowered& /*value*/,
                                        const std::vector<Scalar>& /*constants*/) {
    return {};
  }

 private:
  Assembler code_;
};

// One call, as its function's lowering sees it.
class Call {
 public:
  Call(Lowering& lowering, const Expr& expr, Value guard);

  Assembler& code() { return lowering_.code(); }
  const DType& type() const { return expr_.type; }
  const Function& function() const { return *expr_.function; }
  const DType& argument_type(std::size_t index) const { return expr_.arguments[index]->type; }
  std::size_t size() const { return expr_.arguments.size(); }

  // An argument of a function that propagates nulls.
  Value operator[](std::size_t index) const { return arguments_[index]; }
  const std::vector<Value>& arguments() const { return arguments_; }
  // One that its typing has made sure is a literal.
  const Scalar& constant(std::size_t index) const { return *expr_.arguments[index]->value; }
  const ExprPtr& argument(std::size_t index) const { return expr_.arguments[index]; }
  Lowering& lowering() { return lowering_; }
  // The rows in which it can fault.
  Value is_needed() { return code().both(valid_, guard_); }
  // An argument of any other function, evaluated for the rows where `wanted` holds.
  Lowered evaluate(std::size_t index, Value wanted);
  Lowered evaluate(std::size_t index) { return evaluate(index, code().flag(true)); }

  Value valid() const { return valid_; }
  void valid_only_if(Value condition) { valid_ = code().both(valid_, condition); }
  // Marks bad rows among those that are not null. `problem` has a `{}` for each of the first `shown` arguments.
  void fault_if(Value condition, std::size_t shown, std::string problem, std::string hint);

 private:
  Lowering& lowering_;
  const Expr& expr_;
  Value guard_;
  Value valid_;
  std::vector<Value> arguments_;
};

// The lowering of a function that is one primitive.
template <Op op>
Value as_primitive(Call& call) {
  return call.code().apply(op, call.arguments());
}

// A value of any number type, or a bool, as an f64.
Value widen_to_f64(Assembler& code, Value value, const DType& type);
// A decimal with fewer digits after its point. `rounding` is floor, ceil, trunc or round_half_away.
Value without_digits(Assembler& code, Value units, unsigned digits, Op rounding);
// Makes it a fault for the date or timestamp that a call gives to be outside our years. It shows 0 or 1 arguments.
Value within_calendar(Call& call, Value instant, std::size_t shown, Value has_wrapped);
// For text and lists.
Value is_too_long(Assembler& code, Value size);
void fault_if_too_long(Call& call, Value is_too_long);
Value concatenate(Call& call, Value a, Value b);
// Counted from 1. It is zero or empty where the list has none.
Value list_element(Assembler& code, Value list, Value place, const DType& element);
// The word by which a value joins and groups. It agrees with `load_keys`.
Value key_word(Assembler& code, Value value, const DType& type);

// What lowering shows about an expression without any data.
struct ExprFacts {
  bool can_fault = false;
  bool needs_host = false;
  std::vector<u32> primitives;
  // Set if it has the same value in every row and never faults.
  ExprPtr constant;
};
ExprFacts facts_of(const Expr& expr);

}  // namespace graphynx
