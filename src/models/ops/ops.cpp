#include "models/ops/ops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/errors.hpp"
#include "columns/words.hpp"

namespace graphynx {
namespace {

struct CustomOps {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const nn::CustomOp>> by_name;
};

CustomOps& custom_ops() {
  static CustomOps ops;
  return ops;
}

}  // namespace

std::shared_ptr<const nn::CustomOp> find_custom_op(const std::string& name) {
  const std::scoped_lock lock(custom_ops().mutex);
  const auto found = custom_ops().by_name.find(name);
  return found != custom_ops().by_name.end() ? found->second : nullptr;
}

namespace nn {
namespace {

// Plain numbers take the type of the first value that is not one.
std::vector<TensorPtr> nodes_of(const std::vector<Value>& values) {
  auto typed = std::ranges::find_if_not(values, &Value::is_number);
  if (typed == values.end())
    typed = std::ranges::max_element(values, {}, [](const Value& x) { return x.dtype().id(); });
  std::vector<TensorPtr> nodes;
  nodes.reserve(values.size());
  for (const Value& value : values) nodes.push_back(value.node(typed->dtype()));
  return nodes;
}

Value apply(TensorOp op, const std::vector<Value>& inputs, std::vector<i64> numbers = {}) {
  return Value(make_node({op, nodes_of(inputs), std::move(numbers)}));
}

Axes checked_axes(const Axes& axes, std::size_t rank) {
  Axes checked(axes.size());
  std::ranges::transform(axes, checked.begin(), [&](i64 axis) { return checked_axis(axis, rank); });
  std::ranges::sort(checked);
  if (const auto twice = std::ranges::adjacent_find(checked); twice != checked.end())
    throw PipelineError(fmt::format("axis {} is named twice", *twice));
  return checked;
}

// The machine reduces floats and signed 64-bit integers.
Value reduce(TensorOp op, const Value& x, const Axes& axes, bool keep) {
  const DType type = x.dtype();
  const bool orders = op == TensorOp::largest || op == TensorOp::smallest;
  if (type == (orders ? DType::u64 : DType::boolean))
    throw PipelineError(fmt::format("{}: it does not take {}", to_string(op), type.name()), "cast it first");
  const DType wide = type == DType::boolean ? DType::u8 : (orders || type.is_float() ? type : DType::i64);
  const Value kept = cast(apply(op, {cast(x, wide)}, checked_axes(axes, x.shape().rank())), type);
  return keep ? kept : squeeze(kept, axes);
}

Value gather(const Value& x, const Value& indices, i64 axis, bool is_checked) {
  return Value(
      make_node({TensorOp::gather, {x.node(), indices.node()}, {checked_axis(axis, x.shape().rank()), is_checked}}));
}

// Libraries have no windows of one axis, so those gain a second.
Value slide(TensorOp op, std::vector<Value> inputs, Sliding sliding) {
  const bool is_line = sliding.axes.size() == 1 && inputs[0].shape().rank() == 3;
  if (is_line) {
    sliding.axes.insert(sliding.axes.begin(), {1});
    for (Value& input : inputs) input = unsqueeze(input, {2});
  }
  const Value result(make_node({.op = op, .inputs = nodes_of(inputs), .sliding = std::move(sliding)}));
  return is_line ? squeeze(result, {2}) : result;
}

}  // namespace

Value::Value(Tensor constant) : node_(make_constant(std::move(constant))) {}

DType Value::dtype() const { return is_number_ && node_->dtype == DType::f64 ? DType::f32 : node_->dtype; }

const Shape& Value::shape() const { return node_->shape; }

TensorPtr Value::node(const std::optional<DType>& beside) const {
  if (!is_number_) return node_;
  const DType type = beside.value_or(dtype());
  const Tensor converted = node_->value.to(type);
  if (!type.is_float() && word_at(converted.to(node_->dtype), 0) != word_at(node_->value, 0))
    throw PipelineError(fmt::format("{} is no value of {}", node_->value.to(DType::f64).values<f64>()[0], type.name()),
                        "cast the tensor first");
  return make_constant(converted);
}

const Tensor* constant_of(const Value& x) {
  return !x.is_number() && x.node()->op == TensorOp::constant ? &x.node()->value : nullptr;
}

Value integers(std::span<const i64> values) { return Tensor::of({std::ssize(values)}, values); }

Axes axes_from(i64 first, std::size_t rank) {
  Axes axes(std::max<i64>(static_cast<i64>(rank) - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Value input(std::string name, const DType& dtype, Shape shape) {
  return Value(make_node({.op = TensorOp::input, .dtype = dtype, .shape = std::move(shape), .name = std::move(name)}));
}

Value operator+(const Value& a, const Value& b) { return apply(TensorOp::add, {a, b}); }
Value operator-(const Value& a, const Value& b) { return apply(TensorOp::subtract, {a, b}); }
Value operator*(const Value& a, const Value& b) { return apply(TensorOp::multiply, {a, b}); }
Value operator/(const Value& a, const Value& b) { return apply(TensorOp::divide, {a, b}); }
Value operator%(const Value& a, const Value& b) { return apply(TensorOp::remainder, {a, b}); }
Value operator-(const Value& x) { return apply(TensorOp::negate, {x}); }
Value pow(const Value& a, const Value& b) { return apply(TensorOp::power, {a, b}); }
Value minimum(const Value& a, const Value& b) { return apply(TensorOp::minimum, {a, b}); }
Value maximum(const Value& a, const Value& b) { return apply(TensorOp::maximum, {a, b}); }
Value equal(const Value& a, const Value& b) { return apply(TensorOp::equal, {a, b}); }
Value operator<(const Value& a, const Value& b) { return apply(TensorOp::less, {a, b}); }
Value operator<=(const Value& a, const Value& b) { return apply(TensorOp::at_most, {a, b}); }
Value operator&(const Value& a, const Value& b) { return apply(TensorOp::both, {a, b}); }
Value operator|(const Value& a, const Value& b) { return apply(TensorOp::either, {a, b}); }
Value operator!(const Value& x) { return apply(TensorOp::invert, {x}); }
Value abs(const Value& x) { return apply(TensorOp::abs, {x}); }
Value floor(const Value& x) { return apply(TensorOp::floor, {x}); }
Value ceil(const Value& x) { return apply(TensorOp::ceil, {x}); }
Value round(const Value& x) { return apply(TensorOp::round, {x}); }
Value sqrt(const Value& x) { return apply(TensorOp::sqrt, {x}); }
Value exp(const Value& x) { return apply(TensorOp::exp, {x}); }
Value log(const Value& x) { return apply(TensorOp::log, {x}); }
Value sin(const Value& x) { return apply(TensorOp::sin, {x}); }
Value cos(const Value& x) { return apply(TensorOp::cos, {x}); }
Value tan(const Value& x) { return apply(TensorOp::tan, {x}); }
Value atan(const Value& x) { return apply(TensorOp::atan, {x}); }
Value erf(const Value& x) { return apply(TensorOp::erf, {x}); }
Value tanh(const Value& x) { return apply(TensorOp::tanh, {x}); }
Value sigmoid(const Value& x) { return apply(TensorOp::sigmoid, {x}); }
Value relu(const Value& x) { return apply(TensorOp::relu, {x}); }

Value where(const Value& condition, const Value& yes, const Value& no) {
  const std::vector<TensorPtr> choices = nodes_of({yes, no});
  return Value(make_node({TensorOp::where, {condition.node(), choices[0], choices[1]}}));
}

Value cast(const Value& x, const DType& to) {
  const TensorPtr from = x.node(to.is_float() ? std::optional(to) : std::nullopt);
  return Value(from->dtype == to ? from : make_node({TensorOp::cast, {from}, {}, to}));
}

Value reshape(const Value& x, const Shape& shape) {
  return Value(make_node({.op = TensorOp::reshape, .inputs = {x.node()}, .target = shape}));
}

Value broadcast_to(const Value& x, const Shape& shape) {
  return Value(make_node({.op = TensorOp::expand, .inputs = {x.node()}, .target = shape}));
}

Value flatten(const Value& x, i64 first, i64 last) {
  return apply(TensorOp::flatten, {x}, {checked_axis(first, x.shape().rank()), checked_axis(last, x.shape().rank())});
}

Value transpose(const Value& x, const Axes& order) {
  const std::size_t rank = x.shape().rank();
  if (checked_axes(order, rank).size() != rank)
    throw PipelineError("transpose: it must name each axis of " + x.shape().to_string());
  Axes from_start(rank);
  std::ranges::transform(order, from_start.begin(), [&](i64 axis) { return checked_axis(axis, rank); });
  return apply(TensorOp::permute, {x}, std::move(from_start));
}

Value transpose(const Value& x) {
  Axes order = axes_from(0, x.shape().rank());
  const i64 before_last = checked_axis(-2, order.size());
  std::swap(order[before_last], order.back());
  return transpose(x, order);
}

Value squeeze(const Value& x, const Axes& axes) {
  const Axes dropped = checked_axes(axes, x.shape().rank());
  Axes order = axes_from(0, x.shape().rank());
  std::erase_if(order, [&](i64 axis) { return std::ranges::binary_search(dropped, axis); });
  return axes.empty() ? x : apply(TensorOp::permute, {x}, std::move(order));
}

Value unsqueeze(const Value& x, const Axes& axes) {
  Axes order = axes_from(0, x.shape().rank());
  for (const i64 axis : checked_axes(axes, order.size() + axes.size())) order.insert(order.begin() + axis, -1);
  return axes.empty() ? x : apply(TensorOp::permute, {x}, std::move(order));
}

Value slice(const Value& x, i64 axis, i64 start, i64 stop, i64 step) {
  return apply(TensorOp::slice, {x}, {checked_axis(axis, x.shape().rank()), start, stop, step});
}

Value concat(const std::vector<Value>& parts, i64 axis) {
  if (parts.empty()) throw PipelineError("concat: it has no parts");
  axis = checked_axis(axis, parts[0].shape().rank());
  return parts.size() == 1 ? parts[0] : apply(TensorOp::concat, parts, {axis});
}

Value take(const Value& x, const Value& indices, i64 axis) { return gather(x, indices, axis, true); }
Value take_unchecked(const Value& x, const Value& indices, i64 axis) { return gather(x, indices, axis, false); }

Value positions(const Value& x, i64 axis) {
  return apply(TensorOp::positions, {x}, {checked_axis(axis, x.shape().rank())});
}

Value sum(const Value& x, const Axes& axes, bool keep) { return reduce(TensorOp::sum, x, axes, keep); }
Value product(const Value& x, const Axes& axes, bool keep) { return reduce(TensorOp::product, x, axes, keep); }
Value max(const Value& x, const Axes& axes, bool keep) { return reduce(TensorOp::largest, x, axes, keep); }
Value min(const Value& x, const Axes& axes, bool keep) { return reduce(TensorOp::smallest, x, axes, keep); }

Value mean(const Value& x, const Axes& axes, bool keep) {
  // A count may be too large for a narrow type.
  const DType wide = x.dtype().is_float() ? (x.dtype() == DType::f64 ? DType::f64 : DType::f32) : DType::i64;
  const Value count = apply(TensorOp::extent, {x}, checked_axes(axes, x.shape().rank()));
  return cast(sum(cast(x, wide), axes, keep) / cast(count, wide), x.dtype());
}

Value matmul(const Value& a, const Value& b) {
  if (a.shape().rank() == 0 || b.shape().rank() == 0) throw PipelineError("matmul: it takes no scalars", "use `*`");
  if (b.shape().rank() == 1) return squeeze(matmul(a, unsqueeze(b, {1})), {-1});
  if (a.shape().rank() == 1) return squeeze(matmul(unsqueeze(a, {0}), b), {-2});
  return apply(TensorOp::matmul, {a, b});
}

Value convolution(const Value& x, const Value& weights, const std::optional<Value>& bias, Sliding sliding) {
  if (weights.shape().rank() != sliding.axes.size() + 2)
    throw PipelineError(fmt::format("convolution: its weights must have {} dims, but are {}", sliding.axes.size() + 2,
                                    weights.shape().to_string()));
  for (std::size_t axis = 2; Sliding::Axis& each : sliding.axes) each.size = weights.shape()[axis++].size();
  const Value sums = slide(TensorOp::convolution, {x, weights}, std::move(sliding));
  return bias ? sums + per_channel(*bias, sums) : sums;
}

Value pool(TensorOp op, const Value& x, Sliding sliding) { return slide(op, {x}, std::move(sliding)); }

Value trees(const Value& x, std::shared_ptr<const Forest> forest) {
  return Value(make_node({.op = TensorOp::forest, .inputs = {x.node()}, .forest = std::move(forest)}));
}

void register_op(CustomOp op) {
  if (!op.cpu && op.kernels.empty()) throw PipelineError("the op " + quote(op.name) + " has no code");
  const std::scoped_lock lock(custom_ops().mutex);
  std::shared_ptr<const CustomOp>& entry = custom_ops().by_name[op.name];
  if (entry) throw PipelineError("there is already an op named " + quote(op.name));
  entry = std::make_shared<CustomOp>(std::move(op));
}

Value custom(const std::string& name, const std::vector<Value>& inputs) {
  TensorNode node{.op = TensorOp::custom, .custom = find_custom_op(name)};
  if (!node.custom) throw PipelineError("there is no op " + quote(name), "give it to `register_op` first");
  if (inputs.empty() || inputs.size() > 6) throw PipelineError(name + ": a custom op takes from 1 to 6 inputs");
  for (const Value& input : inputs) node.inputs.push_back(input.node());
  return Value(make_node(std::move(node)));
}

}  // namespace nn
}  // namespace graphynx
