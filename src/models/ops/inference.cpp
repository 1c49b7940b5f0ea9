#include "models/ops/inference.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "models/ops/elementwise.hpp"
#include "models/ops/forest.hpp"

namespace graphynx {
namespace {

constexpr std::size_t most_dims = 12;

std::vector<Dim> dims_between(const Shape& shape, std::size_t first, std::size_t end) {
  return {shape.dims().begin() + first, shape.dims().begin() + end};
}

void append(std::vector<Dim>& dims, const std::vector<Dim>& more) { dims.insert(dims.end(), more.begin(), more.end()); }

void require_one_dtype(std::span<const TensorPtr> values) {
  for (const TensorPtr& value : values) {
    if (value->dtype != values[0]->dtype)
      throw PipelineError(fmt::format("{} and {} differ in type", values[0]->describe_type(), value->describe_type()),
                          "cast one of them");
  }
}

void require_float(const TensorNode& value) {
  if (!value.dtype.is_float()) throw PipelineError("it takes floats, not " + value.describe_type(), "cast it first");
}

void require_number(const TensorNode& value) {
  if (value.dtype == DType::boolean) throw PipelineError("it takes numbers, not bools", "cast it first");
}

void require_bool(const TensorNode& value) {
  if (value.dtype != DType::boolean) throw PipelineError("it takes bools, not " + value.describe_type());
}

void infer_elementwise(TensorNode& node) {
  const Takes takes = takes_of(node.op);
  const TensorNode& last = *node.inputs.back();
  require_one_dtype(std::span(node.inputs).subspan(node.op == TensorOp::where ? 1 : 0));
  if (takes == Takes::bools || node.op == TensorOp::where) require_bool(node.input(0));
  if (takes == Takes::floats) require_float(last);
  if (takes == Takes::numbers) require_number(last);
  const bool compares = node.op >= TensorOp::equal && node.op <= TensorOp::at_most;
  if (node.op != TensorOp::cast) node.dtype = compares ? DType::boolean : last.dtype;
  node.shape = last.shape;
  for (const TensorPtr& input : node.inputs) node.shape = input->shape.broadcast_with(node.shape);
}

Shape flattened(const Shape& from, i64 first, i64 last) {
  if (first > last) throw PipelineError("its first axis is after its last");
  std::vector<Dim> dims = dims_between(from, 0, first);
  dims.push_back(Shape(dims_between(from, first, last + 1)).reshaped({Dim::dynamic()})[0]);
  append(dims, dims_between(from, last + 1, from.rank()));
  return Shape(std::move(dims));
}

Shape permuted(const Shape& from, const std::vector<i64>& order) {
  for (std::size_t axis = 0; axis < from.rank(); ++axis) {
    const auto uses = std::ranges::count(order, static_cast<i64>(axis));
    if (uses > 1) throw PipelineError(fmt::format("it names axis {} twice", axis));
    if (uses == 0 && !from[axis].compatible_with(1))
      throw PipelineError(
          fmt::format("axis {} of {} cannot be dropped, since its size is not 1", axis, from.to_string()));
  }
  std::vector<Dim> dims;
  dims.reserve(order.size());
  for (const i64 axis : order) dims.push_back(axis < 0 ? Dim(1) : from[axis]);
  return Shape(std::move(dims));
}

Shape sliced(const TensorNode& node) {
  if (node.numbers[3] == 0) throw PipelineError("its step is 0");
  std::vector<Dim> dims = node.input(0).shape.dims();
  Dim& dim = dims[node.numbers[0]];
  if (dim.is_fixed()) {
    dim = range_of_slice(node, dim.size()).second;
  } else if (node.numbers[1] != 0 || node.numbers[2] != INT64_MAX || node.numbers[3] != 1) {
    dim = Dim::dynamic();
  }
  return Shape(std::move(dims));
}

Shape expanded(const Shape& from, const Shape& target) {
  Shape both = from.broadcast_with(target);
  if (!both.compatible_with(target))
    throw PipelineError(fmt::format("{} does not broadcast to {}", from.to_string(), target.to_string()));
  return both;
}

Shape concatenated(const TensorNode& node) {
  require_one_dtype(node.inputs);
  const auto axis = static_cast<std::size_t>(node.numbers[0]);
  std::vector<Dim> dims = node.input(0).shape.dims();
  for (const TensorPtr& part : std::span(node.inputs).subspan(1)) {
    bool fits = part->shape.rank() == dims.size();
    for (std::size_t i = 0; fits && i < dims.size(); ++i) fits = i == axis || dims[i].compatible_with(part->shape[i]);
    if (!fits)
      throw PipelineError(fmt::format("{} and {} differ in more than axis {}", node.input(0).shape.to_string(),
                                      part->shape.to_string(), axis));
    const bool is_known = dims[axis].is_fixed() && part->shape[axis].is_fixed();
    dims[axis] = is_known ? Dim(dims[axis].size() + part->shape[axis].size()) : Dim::dynamic();
  }
  return Shape(std::move(dims));
}

Shape gathered(const TensorNode& node) {
  const Shape& from = node.input(0).shape;
  const TensorNode& indices = node.input(1);
  if (!indices.dtype.is_integer() || indices.dtype == DType::u64)
    throw PipelineError("its indices are " + indices.dtype.name(), "cast them to i64");
  const Dim& size = from[node.numbers[0]];
  if (size == 0 && indices.shape.element_count() != 0) throw PipelineError("there is nothing to take");
  if (indices.op == TensorOp::constant && size.is_fixed()) {
    const Tensor wide = indices.value.to(DType::i64);
    for (const i64 index : wide.values<i64>()) {
      if (index < -size.size() || index >= size.size())
        throw PipelineError(fmt::format("the index {} is out of range for {}", index, from.to_string()));
    }
  }
  std::vector<Dim> dims = dims_between(from, 0, node.numbers[0]);
  append(dims, indices.shape.dims());
  append(dims, dims_between(from, node.numbers[0] + 1, from.rank()));
  return Shape(std::move(dims));
}

Shape multiplied(const TensorNode& node) {
  require_one_dtype(node.inputs);
  require_number(node.input(0));
  const Shape& a = node.input(0).shape;
  const Shape& b = node.input(1).shape;
  if (!a[a.rank() - 1].compatible_with(b[b.rank() - 2]))
    throw PipelineError(fmt::format("cannot multiply {} by {}", a.to_string(), b.to_string()),
                        "the last dim of the first must equal the last but one of the second");
  std::vector<Dim> dims =
      Shape(dims_between(a, 0, a.rank() - 2)).broadcast_with(Shape(dims_between(b, 0, b.rank() - 2))).dims();
  append(dims, {a[a.rank() - 2], b[b.rank() - 1]});
  return Shape(std::move(dims));
}

Dim windows_along(const Dim& dim, const Sliding::Axis& axis, bool ceil_mode) {
  const auto [least, most] = std::minmax({axis.size, axis.stride, axis.dilation});
  if (least < 1 || std::min(axis.before, axis.after) < 0 || std::max({most, axis.before, axis.after}) > 1 << 24)
    throw PipelineError("sizes, strides and dilations must be from 1 to 16,777,216, and padding from 0");
  if (!dim.is_fixed()) return axis.stride == 1 && axis.before + axis.after == axis.reach() - 1 ? dim : Dim::dynamic();
  const i64 room = dim.size() + axis.before + axis.after - axis.reach() + (ceil_mode ? axis.stride - 1 : 0);
  if (room < 0 || dim == 0)
    throw PipelineError(fmt::format("a window that spans {} does not fit in {}", axis.reach(), dim.size()));
  const i64 last = room / axis.stride;
  // The window that rounding up adds must start before the padding at the end.
  return ceil_mode && last * axis.stride >= dim.size() + axis.before ? last : last + 1;
}

Shape slid(const TensorNode& node) {
  const Shape& x = node.input(0).shape;
  const Sliding& sliding = node.sliding;
  require_one_dtype(node.inputs);
  (node.op == TensorOp::max_pool ? require_number : require_float)(node.input(0));
  if (x.rank() != sliding.axes.size() + 2)
    throw PipelineError(fmt::format("it takes {} dims, not {}", sliding.axes.size() + 2, x.to_string()),
                        "the first is the batch, and the second the channels");
  std::vector<Dim> dims{x[0], x[1]};
  if (node.op == TensorOp::convolution) {
    const Dims weights = node.input(1).dims();
    if (sliding.groups < 1 || weights[0] % sliding.groups != 0 || weights[0] < sliding.groups ||
        !x[1].compatible_with(weights[1] * sliding.groups))
      throw PipelineError(fmt::format("the weights {} do not fit {} with groups = {}", node.input(1).shape.to_string(),
                                      x.to_string(), sliding.groups),
                          "weights are [outputs, inputs / groups, ...], and the groups must divide the outputs");
    dims[1] = weights[0];
  }
  for (const Sliding::Axis& axis : sliding.axes) dims.push_back(windows_along(x[dims.size()], axis, sliding.ceil_mode));
  return Shape(std::move(dims));
}

void infer_forest(TensorNode& node) {
  const TensorNode& x = node.input(0);
  require_float(x);
  if (x.shape.rank() != 2 || x.shape[1].size() < node.forest->least_features())
    throw PipelineError(fmt::format("they need {} features in each row, but are given {}",
                                    node.forest->least_features(), x.shape.to_string()));
  node.dtype = node.forest->leaves.dtype();
  node.shape = {x.shape[0], node.forest->outputs};
}

void infer_custom(TensorNode& node) {
  std::vector<TensorType> types;
  types.reserve(node.inputs.size() + 1);
  for (const TensorPtr& input : node.inputs) types.push_back({input->dtype, input->shape});
  types.push_back(node.custom->infer ? node.custom->infer(types) : types[0]);
  for (const TensorType& type : types) {
    if (type.dtype.size() < 4 || (!type.dtype.is_float() && !type.dtype.is_signed()))
      throw PipelineError("a custom op takes and gives f32, f64, i32 and i64, not " + type.dtype.name());
  }
  node.dtype = types.back().dtype;
  node.shape = types.back().shape;
}

// Of the operations that keep the dtype of their first input.
Shape shape_for(const TensorNode& node) {
  const Shape& from = node.input(0).shape;
  switch (node.op) {
    case TensorOp::reshape: return from.reshaped(node.target);
    case TensorOp::flatten: return flattened(from, node.numbers[0], node.numbers[1]);
    case TensorOp::permute: return permuted(from, node.numbers);
    case TensorOp::slice: return sliced(node);
    case TensorOp::expand: return expanded(from, node.target);
    case TensorOp::concat: return concatenated(node);
    case TensorOp::gather: return gathered(node);
    case TensorOp::matmul: return multiplied(node);
    default: break;
  }
  if (!is_reduction(node.op)) return slid(node);
  std::vector<Dim> dims = from.dims();
  for (const i64 axis : node.numbers) dims[axis] = 1;
  return Shape(std::move(dims));
}

}  // namespace

std::pair<i64, i64> range_of_slice(const TensorNode& slice, i64 size) {
  const i64 step = std::clamp<i64>(slice.numbers[3], -INT32_MAX, INT32_MAX);
  const auto place = [&](i64 index) {
    return std::clamp<i64>(index < 0 ? index + size : index, step > 0 ? 0 : -1, step > 0 ? size : size - 1);
  };
  const i64 start = place(slice.numbers[1]);
  const i64 distance = (place(slice.numbers[2]) - start) * (step > 0 ? 1 : -1);
  return {start, distance <= 0 ? 0 : (distance - 1) / std::abs(step) + 1};
}

std::vector<i64> whole_order_of(const TensorNode& permute) {
  std::vector<i64> order = permute.numbers;
  std::erase(order, -1);
  for (i64 axis = 0; axis < std::ssize(permute.input(0).shape.dims()); ++axis) {
    if (std::ranges::count(order, axis) == 0) order.push_back(axis);
  }
  return order;
}

void infer_type(TensorNode& node) {
  if (is_elementwise(node.op)) {
    infer_elementwise(node);
  } else if (node.op == TensorOp::forest) {
    infer_forest(node);
  } else if (node.op == TensorOp::custom) {
    infer_custom(node);
  } else if (node.op == TensorOp::positions || node.op == TensorOp::extent) {
    std::vector<Dim> dims(node.op == TensorOp::positions ? node.input(0).shape.rank() : 0, 1);
    if (!dims.empty()) dims[node.numbers[0]] = node.input(0).shape[node.numbers[0]];
    node.dtype = DType::i64;
    node.shape = Shape(std::move(dims));
  } else if (!node.inputs.empty()) {
    node.dtype = node.input(0).dtype;
    node.shape = shape_for(node);
  }
  if (node.dtype != DType::boolean && !node.dtype.is_integer() && !node.dtype.is_float())
    throw PipelineError("operations work on integers, floats and bools, not on " + node.dtype.name());
  if (node.shape.rank() > most_dims) throw PipelineError(fmt::format("a tensor has at most {} dims", most_dims));
  if (node.shape.element_count()) count_of(node.dims());
}

}  // namespace graphynx
