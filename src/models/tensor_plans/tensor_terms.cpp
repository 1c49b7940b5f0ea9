#include "models/tensor_plans/tensor_terms.hpp"

#include <algorithm>
#include <set>

#include "graph/nodes.hpp"
#include "models/ops/elementwise.hpp"
#include "models/ops/ops.hpp"

namespace graphynx {
namespace {

bool is_same(const Loop::Operand& a, const Loop::Operand& b) {
  return a.guards.empty() && b.guards.empty() && a.from.buffer == b.from.buffer && a.from.at.is_same_as(b.from.at);
}

std::vector<i64> by_falling_stride(const Strided& at, std::size_t axes) {
  std::vector<i64> order = nn::axes_from(0, axes);
  std::ranges::stable_sort(order, std::greater(), [&](i64 axis) { return std::abs(at.strides[axis]); });
  return order;
}

std::vector<u32> buffers_read_by(const Task& task) {
  std::vector<u32> read;
  std::visit(Overloaded{[&](const Loop& loop) {
                          for (const Loop::Operand& operand : loop.operands) read.push_back(operand.from.buffer);
                        },
                        [&](const Product& product) { read = {product.a.buffer, product.b.buffer}; },
                        [&](const SlidingTask& sliding) {
                          read = {sliding.x.buffer, sliding.weights.buffer};
                          for (const auto& follower : sliding.followers) read.push_back(follower.operand.buffer);
                        },
                        [&](const CustomTask& custom) { read = custom.inputs; }},
             task);
  return read;
}

}  // namespace

Term stored_term(const DType& dtype, Access access) {
  Dims dims = access.at.dims;
  return {dtype, std::move(dims), {}, Loop::Operand{std::move(access)}};
}

std::size_t Term::size() const {
  std::size_t count = 1;
  for (const Term& part : parts) count += part.size();
  return count;
}

std::vector<Loop::Operand> Term::operands() const {
  if (stored) return {*stored};
  std::vector<Loop::Operand> all;
  for (const Term& part : parts) {
    for (Loop::Operand& operand : part.operands()) {
      if (std::ranges::none_of(all, std::bind_front(is_same, operand))) all.push_back(std::move(operand));
    }
  }
  return all;
}

std::optional<Term> Term::viewed(const Dims& to,
                                 const std::function<std::optional<Strided>(const Strided&)>& change) const {
  Term view{dtype, to, number, stored, call};
  const auto apply = [&](Strided& at) {
    const std::optional<Strided> changed = change(at);
    if (changed) at = *changed;
    return changed.has_value();
  };
  if (stored && !(apply(view.stored->from.at) && std::ranges::all_of(view.stored->guards, apply, &Loop::Guard::index)))
    return {};
  for (const Term& part : parts) {
    std::optional<Term> changed = part.viewed(to, change);
    if (!changed) return {};
    view.parts.push_back(std::move(*changed));
  }
  return view;
}

Term Term::broadcast_to(const Dims& to) const {
  return *viewed(to, [&](const Strided& at) { return at.broadcast_to(to); });
}

Term Term::permuted(std::span<const i64> order) const {
  return *viewed(Strided::row_major(dims).permuted(order).dims, [&](const Strided& at) { return at.permuted(order); });
}

u32 PlanWriter::add_buffer(const DType& storage, i64 count, bool is_fixed) {
  plan_.buffers.push_back({storage, count, is_fixed});
  return static_cast<u32>(plan_.buffers.size() - 1);
}

Term PlanWriter::constant(const Tensor& value) {
  if (value.size() == 1) return {value.dtype(), value.dims(), word_at(value, 0)};
  const u32 buffer = add_buffer(storage_for(value.dtype()), static_cast<i64>(value.size()), true);
  plan_.buffers[buffer].constant = value.to(plan_.buffers[buffer].storage);
  return stored_term(value.dtype(), {buffer, Strided::row_major(value.dims())});
}

bool PlanWriter::is_fixed(const Term& term) const {
  return std::ranges::all_of(term.operands(),
                             [&](const Loop::Operand& operand) { return plan_.buffers[operand.from.buffer].is_fixed; });
}

Value PlanWriter::load(const Loop::Operand& operand, const DType& dtype, Loop& loop, Assembler& code,
                       std::vector<Value> arguments) const {
  const u64 index = std::ranges::find_if(loop.operands, std::bind_front(is_same, operand)) - loop.operands.begin();
  if (index == loop.operands.size()) loop.operands.push_back(operand);
  return code.compute({Code::load, kind_of(dtype), std::move(arguments), index});
}

Value PlanWriter::lower(const Term& term, Loop& loop, Assembler& code) const {
  std::vector<Value> arguments;
  if (term.number) arguments.push_back(code.constant(kind_of(term.dtype), {*term.number}));
  if (term.stored) return load(*term.stored, term.dtype, loop, code, std::move(arguments));
  for (const Term& part : term.parts) arguments.push_back(lower(part, loop, code));
  return term.call ? lower_elementwise(code, *term.call, std::move(arguments)) : arguments[0];
}

void PlanWriter::add_loop(Loop loop, Assembler code, std::vector<Value> emitted) {
  if (count_of(loop.dims) == 0) return;
  code.perform({Code::emit, Kind::none, std::move(emitted)});
  loop.code = std::move(code).finish();
  // Results are worked out in the order in which they lie.
  loop.out.at.strides.resize(loop.dims.size());
  loop.out.at.dims = loop.dims;
  std::vector<i64> order = by_falling_stride(loop.out.at, loop.kept);
  for (const i64 axis : nn::axes_from(static_cast<i64>(loop.kept), loop.dims.size())) order.push_back(axis);
  for (Strided* each : loop.accesses()) *each = each->permuted(order);
  loop.dims = loop.out.at.dims;
  loop.simplify();
  add(std::move(loop));
}

void PlanWriter::store_into(const Term& term, const Access& to) {
  Loop loop{term.dims, term.dims.size(), to};
  Assembler code;
  const Value value = lower(term, loop, code);
  add_loop(std::move(loop), std::move(code), {value});
}

Term PlanWriter::store(const Term& term, const DType& storage, std::span<const i64> order) {
  const Access to{add_buffer(storage, count_of(term.dims), is_fixed(term)), Strided::dense(term.dims, order)};
  store_into(term, to);
  return stored_term(term.dtype, to);
}

Term PlanWriter::store(const Term& term, const DType& storage) {
  for (const Loop::Operand& operand : term.operands()) {
    if (operand.guards.empty() && plan_.buffers[operand.from.buffer].count >= count_of(term.dims))
      return store(term, storage, by_falling_stride(operand.from.at, term.dims.size()));
  }
  return store(term, storage, nn::axes_from(0, term.dims.size()));
}

Access PlanWriter::as_dense(const Term& term, const DType& storage, std::span<const i64> order) {
  const Strided wanted = Strided::dense(term.dims, order);
  const Access* held = term.plain();
  if (held != nullptr && storage_of(*held) == storage && held->at.is_same_as(wanted) &&
      plan_.buffers[held->buffer].count == count_of(term.dims))
    return {held->buffer, wanted};
  return *store(term, storage, order).plain();
}

Access PlanWriter::as_row_major(const Term& term, const DType& storage) {
  return as_dense(term, storage, nn::axes_from(0, term.dims.size()));
}

Term PlanWriter::reduce(TensorOp op, const Term& term, std::size_t kept) {
  const Dims dims(term.dims.begin(), term.dims.begin() + kept);
  const ReductionStep step = step_of(op, term.dtype);
  if (count_of(term.dims) == 0) return {term.dtype, dims, step.identity};
  const Access to{add_buffer(storage_for(term.dtype), count_of(dims), is_fixed(term)), Strided::row_major(dims)};
  Loop loop{.dims = term.dims, .kept = kept, .out = to, .reduction = step.primitive};
  Assembler code;
  const std::vector<Value> emitted{lower(term, loop, code), code.constant(kind_of(term.dtype), {step.identity})};
  add_loop(std::move(loop), std::move(code), emitted);
  return stored_term(term.dtype, to);
}

Term PlanWriter::gather(const Access& data, const DType& dtype, const Term& indices, i64 axis, const Dims& dims) {
  // Each side gains the other's axes, with strides of 0.
  const std::size_t added = indices.dims.size();
  std::vector<i64> index_order(dims.size(), -1);
  std::ranges::copy(nn::axes_from(0, added), index_order.begin() + axis);
  std::vector<i64> data_order = nn::axes_from(0, data.at.dims.size());
  data_order.insert(data_order.erase(data_order.begin() + axis), added, -1);

  const bool is_once = is_fixed(indices) && plan_.buffers[data.buffer].is_fixed;
  const Access to{add_buffer(storage_for(dtype), count_of(dims), is_once), Strided::row_major(dims)};
  Loop loop{dims, dims.size(), to};
  Assembler code;
  const Value given = lower(indices.permuted(index_order).broadcast_to(dims), loop, code);
  const Value size = code.integer(data.at.dims[axis]);
  const Value zero = code.integer(0);
  Value index = code.select(code.apply(Op::less, {given, zero}), code.apply(Op::add, {given, size}), given);
  index = code.apply(Op::least, {code.apply(Op::greatest, {index, zero}), code.integer(data.at.dims[axis] - 1)});
  const Value value = load({{data.buffer, data.at.permuted(data_order).broadcast_to(dims)}}, dtype, loop, code,
                           {code.apply(Op::multiply, {index, code.integer(data.at.strides[axis])})});
  add_loop(std::move(loop), std::move(code), {value});
  return stored_term(dtype, to);
}

TensorPlan PlanWriter::finish(std::vector<u32> inputs, std::vector<TensorPlan::Output> outputs,
                              std::optional<u32> index_flag) && {
  std::vector<std::size_t> last_use(plan_.buffers.size());
  for (std::size_t at = 0; at < plan_.tasks.size(); ++at) {
    for (const u32 buffer : buffers_read_by(plan_.tasks[at])) last_use[buffer] = at;
    last_use[output_of(plan_.tasks[at])] = at;
  }
  for (const TensorPlan::Output& output : outputs) last_use[output.buffer] = plan_.tasks.size();
  if (index_flag) last_use[*index_flag] = plan_.tasks.size();
  // A device may read an input where the caller has it.
  for (const u32 input : inputs) last_use[input] = plan_.tasks.size();

  std::vector<std::size_t> busy_until;
  std::set<u32> placed;
  const auto place = [&](u32 id, std::size_t now) {
    TensorPlan::Buffer& buffer = plan_.buffers[id];
    if (buffer.is_fixed || !placed.insert(id).second) return;
    const auto misfit = [&](u32 slot) { return std::abs(static_cast<i64>(plan_.slots[slot] - buffer.bytes())); };
    std::optional<u32> best;
    for (u32 slot = 0; slot < busy_until.size(); ++slot) {
      if (busy_until[slot] < now && (!best || misfit(slot) < misfit(*best))) best = slot;
    }
    buffer.slot = best.value_or(busy_until.size());
    busy_until.resize(std::max<std::size_t>(busy_until.size(), buffer.slot + 1));
    plan_.slots.resize(busy_until.size());
    busy_until[buffer.slot] = last_use[id];
    plan_.slots[buffer.slot] = std::max(plan_.slots[buffer.slot], buffer.bytes());
  };
  for (const u32 input : inputs) place(input, 0);
  for (std::size_t at = 0; at < plan_.tasks.size(); ++at) place(output_of(plan_.tasks[at]), at);
  plan_.inputs = std::move(inputs);
  plan_.outputs = std::move(outputs);
  plan_.index_flag = index_flag;
  return std::move(plan_);
}

Term PlanWriter::stored(const Term& term) {
  return term.plain() != nullptr ? term : store(term, storage_for(term.dtype));
}

Term PlanWriter::reshaped(const Term& term, const Dims& dims) {
  const auto change = [&](const Strided& at) { return at.reshaped(dims); };
  if (std::optional<Term> same = term.viewed(dims, change)) return *same;
  return *stored_term(term.dtype, as_row_major(term, storage_for(term.dtype))).viewed(dims, change);
}

// Of its node, only the operation and the types count.
Term call_of(TensorOp op, Term a, Term b) {
  const nn::Value typed = nn::input("", a.dtype, {});
  Term call{a.dtype, a.dims, {}, {}, make_node({op, {typed.node(), typed.node()}})};
  call.parts = {std::move(a), std::move(b)};
  return call;
}

}  // namespace graphynx
