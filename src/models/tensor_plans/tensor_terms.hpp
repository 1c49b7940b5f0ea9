#pragma once

#include "models/tensor_plans/tensor_plan.hpp"

namespace graphynx {

// A tensor that may not have been computed yet: a number, what an access reads, or an element-wise node of others.
struct Term {
  DType dtype;
  Dims dims;
  std::optional<u64> number = {};
  std::optional<Loop::Operand> stored = {};
  TensorPtr call = {};
  std::vector<Term> parts = {};

  // Neither a call, nor guarded.
  const Access* plain() const { return stored && stored->guards.empty() ? &stored->from : nullptr; }
  std::size_t size() const;
  // Each one once.
  std::vector<Loop::Operand> operands() const;
  // Empty if `change` is for any access.
  std::optional<Term> viewed(const Dims& to, const std::function<std::optional<Strided>(const Strided&)>& change) const;
  Term broadcast_to(const Dims& to) const;
  Term permuted(std::span<const i64> order) const;
};

// Adds the buffers and loops that compute terms.
class PlanWriter {
 public:
  u32 add_buffer(const DType& storage, i64 count, bool is_fixed);
  Term constant(const Tensor& value);
  bool is_fixed(const Term& term) const;
  const DType& storage_of(const Access& access) const { return plan_.buffers[access.buffer].storage; }
  void add(Task task) { plan_.tasks.push_back(std::move(task)); }

  // In a new dense buffer. `order` is as for `Strided::dense`.
  Term store(const Term& term, const DType& storage, std::span<const i64> order);
  // In the order in which its operands lie, so that they are read from start to end.
  Term store(const Term& term, const DType& storage);
  // The same, unless it is such a buffer already.
  Access as_dense(const Term& term, const DType& storage, std::span<const i64> order);
  Access as_row_major(const Term& term, const DType& storage);
  void store_into(const Term& term, const Access& to);

  // A term that is plain, or one that is at least no call. It is stored only if need be, and so for `reshaped`.
  Term stored(const Term& term);
  Term cheap(const Term& term) { return term.call ? stored(term) : term; }
  Term reshaped(const Term& term, const Dims& dims);

  // Over the axes after the first `kept`, to which the result is cut.
  Term reduce(TensorOp op, const Term& term, std::size_t kept);
  // Indices that are out of range take the nearest element.
  Term gather(const Access& data, const DType& dtype, const Term& indices, i64 axis, const Dims& dims);

  // Gives each buffer of a run its slot.
  TensorPlan finish(std::vector<u32> inputs, std::vector<TensorPlan::Output> outputs, std::optional<u32> index_flag) &&;

 private:
  Value lower(const Term& term, Loop& loop, Assembler& code) const;
  Value load(const Loop::Operand& operand, const DType& dtype, Loop& loop, Assembler& code,
             std::vector<Value> arguments) const;
  void add_loop(Loop loop, Assembler code, std::vector<Value> emitted);

  TensorPlan plan_;
};

Term stored_term(const DType& dtype, Access access);
Term call_of(TensorOp op, Term a, Term b);

}  // namespace graphynx
