#include "models/tensor_plans/tensor_windows.hpp"

#include "models/ops/elementwise.hpp"
#include "models/ops/ops.hpp"
#include "models/tensor_plans/tensor_products.hpp"

namespace graphynx {
namespace {

// For each window, the count of its elements that an average takes.
Tensor window_sizes(const TensorNode& pool) {
  const Dims dims = pool.dims();
  std::vector<f64> sizes{1};
  for (std::size_t at = 2; const Sliding::Axis& axis : pool.sliding.axes) {
    const bool all = pool.sliding.counts_padding;
    const i64 end = pool.input(0).shape[at].size() + (all ? axis.after : 0);
    std::vector<f64> longer;
    for (const f64 outer : sizes) {
      for (i64 window = 0; window < dims[at]; ++window) {
        f64 count = 0;
        for (i64 i = 0; i < axis.size; ++i) {
          const i64 place = window * axis.stride + i * axis.dilation - axis.before;
          count += (all || place >= 0) && place < end ? 1 : 0;
        }
        longer.push_back(outer * count);
      }
    }
    sizes = std::move(longer);
    ++at;
  }
  return Tensor::of({dims.begin() + 2, dims.end()}, sizes).to(storage_for(pool.dtype));
}

// [N, C, the windows..., the places in a window...], with `padding` beyond the edges.
Term windows(PlanWriter& writer, const TensorNode& node, const Term& input, u64 padding) {
  const Access x = *writer.stored(input).plain();
  const std::size_t axes = node.sliding.axes.size();
  Dims dims = node.dims();
  dims[1] = x.at.dims[1];
  for (const Sliding::Axis& axis : node.sliding.axes) dims.push_back(axis.size);
  Loop::Operand operand{{x.buffer, {dims, x.at.strides, x.at.offset}}};
  operand.from.at.strides.resize(dims.size());
  for (std::size_t at = 2; const Sliding::Axis& axis : node.sliding.axes) {
    Loop::Guard guard{{dims, std::vector<i64>(dims.size()), -axis.before}, x.at.dims[at]};
    operand.from.at.offset -= axis.before * x.at.strides[at];
    operand.from.at.strides[at] = (guard.index.strides[at] = axis.stride) * x.at.strides[at];
    operand.from.at.strides[at + axes] = (guard.index.strides[at + axes] = axis.dilation) * x.at.strides[at];
    if (axis.before > 0 || (dims[at] - 1) * axis.stride + axis.reach() > guard.bound)
      operand.guards.push_back(std::move(guard));
    ++at;
  }
  return {node.dtype, dims, operand.guards.empty() ? std::nullopt : std::optional(padding), operand};
}

}  // namespace

Term write_pooling(PlanWriter& writer, const TensorNode& node, const Term& input) {
  const TensorOp op = node.op == TensorOp::max_pool ? TensorOp::largest : TensorOp::sum;
  Term total = writer.reduce(op, windows(writer, node, input, step_of(op, node.dtype).identity), node.shape.rank());
  if (op == TensorOp::largest) return total;
  return call_of(TensorOp::divide, std::move(total), writer.constant(window_sizes(node)).broadcast_to(node.dims()));
}

// The weights of each group, times a matrix with a column for each window.
Term write_convolution(PlanWriter& writer, const TensorNode& node, const Term& input, const Term& filters) {
  const Dims dims = node.dims();
  const auto rank = std::ssize(dims);
  const i64 groups = node.sliding.groups;
  const i64 places = count_of(std::span(dims).subspan(2));
  const i64 k = node.input(1).count() / dims[1];
  if (k == 0) return {node.dtype, dims, 0};
  std::vector<i64> order{0, 1};
  for (const i64 axis : nn::axes_from(rank, 2 * rank - 2)) order.push_back(axis);
  for (const i64 axis : nn::axes_from(2, rank)) order.push_back(axis);
  const Term columns = writer.reshaped(windows(writer, node, input, 0).permuted(order), {dims[0], groups, k, places});
  const Term weights = writer.reshaped(filters, {groups, dims[1] / groups, k});
  return writer.reshaped(write_product(writer, weights, columns, {dims[0], groups, dims[1] / groups, places}, {}),
                         dims);
}

}  // namespace graphynx
