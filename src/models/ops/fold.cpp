#include "models/ops/fold.hpp"

#include <algorithm>

#include "models/ops/elementwise.hpp"
#include "models/ops/strided.hpp"

namespace graphynx {
namespace {

Tensor tensor_of_words(const TensorNode& node, std::vector<u64> words) {
  if (node.dtype == DType::f16 || node.dtype == DType::bf16) {
    for (u64& word : words) word = convert_word(DType::f32, node.dtype, word);
  }
  Tensor tensor = uninitialized_tensor(node.dtype, node.dims());
  store_words(node.dtype, tensor.data(), 1, words.size(), words.data());
  return tensor;
}

std::vector<u64> fold_elementwise(const TensorNode& node, std::span<const Tensor> operands) {
  Assembler assembler;
  std::vector<Value> loads;
  std::vector<std::vector<i64>> places;
  for (const Tensor& operand : operands) {
    const bool is_scalar = operand.size() == 1;
    const Kind kind = kind_of(operand.dtype());
    loads.push_back(is_scalar ? assembler.constant(kind, {word_at(operand, 0)})
                              : assembler.compute({Code::load, kind, {}, loads.size()}));
    places.push_back(Strided::row_major(operand.dims()).broadcast_to(node.dims()).places());
  }
  const Value result = lower_elementwise(assembler, node, loads);
  const std::vector<Instruction>& code = assembler.code();
  std::vector<Scalar> values(code.size());
  std::vector<u64> words(places[0].size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (Value at = 0; at < code.size(); ++at) {
      const Instruction& step = code[at];
      if (step.code != Code::primitive) {
        values[at].word =
            step.code == Code::load ? word_at(operands[step.detail], places[step.detail][i]) : step.constant.word;
        continue;
      }
      std::array<const Scalar*, 3> arguments{};
      std::ranges::transform(step.arguments, arguments.begin(), [&](Value each) { return &values[each]; });
      values[at] = primitives()[step.detail].evaluate(arguments);
    }
    words[i] = values[result].word;
  }
  return words;
}

std::vector<u64> fold_reduction(const TensorNode& node, const Tensor& operand) {
  const ReductionStep step = step_of(node.op, node.dtype);
  const std::vector<i64> places = reduced_places(node);
  std::vector<u64> totals(node.count(), step.identity);
  for (std::size_t i = 0; i < places.size(); ++i) {
    u64& total = totals[i / (places.size() / totals.size())];
    const Scalar before{total};
    const Scalar next{word_at(operand, places[i])};
    total = primitives()[step.primitive].evaluate({&before, &next}).word;
  }
  return totals;
}

}  // namespace

std::vector<i64> sources_of(const TensorNode& node, const Tensor& indices) {
  const Dims from = node.input(0).dims();
  if (is_view(node.op)) return Strided::row_major(from).viewed_by(node)->places();
  const i64 axis = node.numbers[0];
  const i64 inner = count_of(std::span(from).subspan(axis + 1));
  const Tensor wide = indices.to(DType::i64);
  std::vector<i64> sources;
  const auto take = [&](i64 first, i64 count) {
    for (i64 i = 0; i < count; ++i) sources.push_back(first + i);
  };
  for (i64 outer = 0; outer < count_of(std::span(from).first(axis)); ++outer) {
    if (node.op == TensorOp::gather) {
      for (const i64 index : wide.values<i64>())
        take((outer * from[axis] + (index < 0 ? index + from[axis] : index)) * inner, inner);
      continue;
    }
    for (i64 start = 0; const TensorPtr& part : node.inputs) {
      const i64 width = part->shape[axis].size() * inner;
      take(start + outer * width, width);
      start += part->count();
    }
  }
  return sources;
}

std::vector<i64> reduced_places(const TensorNode& reduction) {
  const Dims from = reduction.input(0).dims();
  std::vector<i64> order;
  for (i64 axis = 0; axis < std::ssize(from); ++axis) {
    if (std::ranges::count(reduction.numbers, axis) == 0) order.push_back(axis);
  }
  order.insert(order.end(), reduction.numbers.begin(), reduction.numbers.end());
  return Strided::row_major(from).permuted(order).places();
}

Tensor fold(const TensorNode& node, std::span<const Tensor> operands) {
  if (node.op == TensorOp::reshape || node.op == TensorOp::flatten) return operands[0].reshaped(node.dims());
  if (is_elementwise(node.op)) return tensor_of_words(node, fold_elementwise(node, operands));
  if (is_reduction(node.op)) return tensor_of_words(node, fold_reduction(node, operands[0]));

  Tensor all = operands[0];
  if (node.op == TensorOp::concat) {
    all = uninitialized_tensor(node.dtype, {node.count()});
    for (std::size_t filled = 0; const Tensor& part : operands) {
      copy_elements(all, filled, part, 0, part.size());
      filled += part.size();
    }
  }
  Tensor result = uninitialized_tensor(node.dtype, node.dims());
  for (std::size_t next = 0; const i64 source : sources_of(node, node.op == TensorOp::gather ? operands[1] : Tensor()))
    copy_elements(result, next++, all, source, 1);
  return result;
}

}  // namespace graphynx
