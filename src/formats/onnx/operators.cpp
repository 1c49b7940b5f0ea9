#include "formats/onnx/operators.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/errors.hpp"

namespace graphynx::onnx {
namespace {

using Integers = std::vector<std::int64_t>;
using Floats = std::vector<float>;

// Axes and shapes

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) throw PipelineError(fmt::format("there is no axis {} among {} dims", axis, rank));
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::set<std::size_t> resolve_axes(const Integers& axes, std::size_t rank) {
  std::set<std::size_t> resolved;
  for (const std::int64_t axis : axes) {
    if (!resolved.insert(resolve_axis(axis, rank)).second) Call::refuse("axes");
  }
  return resolved;
}

void require_last_of_two(const Term& x, const Integers& axes) {
  if (x.rank() == 2 && axes.size() == 1 && resolve_axis(axes[0], 2) == 1) return;
  throw PipelineError(fmt::format("it works along the axes {} of {}", axes, x.shape().to_string()),
                      "only the last axis of [rows, n] is supported");
}

// Later opsets moved `axes` from an attribute to the second input.
Integers axes_of(Call& call) {
  return call.has_input(1) ? call.integers(1) : call.attribute<Integers>("axes").value_or(Integers{});
}

// A matrix whose rows hold the dims from `axis` on.
Term flattened(const Term& x, std::size_t axis) {
  const std::vector<Dim> dims = x.shape().dims();
  const auto width = Shape(std::vector(dims.begin() + static_cast<std::ptrdiff_t>(axis), dims.end())).element_count();
  if (!width) throw PipelineError("it works across rows", "each row is scored by itself, so the axis cannot be 0");
  return x.reshaped({Dim::dynamic(), *width});
}

Term transposed(const Term& x, const Integers& order) {
  const auto values = x.values();
  if (!values) throw PipelineError("only a constant can be transposed");
  if (order.size() != x.rank() || resolve_axes(order, x.rank()).size() != x.rank()) Call::refuse("perm");
  const Shape shape = x.shape();
  const auto strides = shape.strides();
  std::vector<Dim> dims;
  Integers offsets{0};
  for (const std::int64_t given : order) {
    const std::size_t axis = resolve_axis(given, x.rank());
    dims.push_back(shape[axis]);
    Integers finer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < shape[axis].size(); ++i) finer.push_back(offset + (i * strides[axis].value_or(0)));
    }
    offsets = std::move(finer);
  }
  Floats moved(offsets.size());
  std::ranges::transform(offsets, moved.begin(),
                         [&](std::int64_t at) { return (*values)[static_cast<std::size_t>(at)]; });
  return x.constant(Shape(std::move(dims)), std::move(moved));
}

Value transpose(Call& call) {
  const Term x = call.input(0);
  Integers reversed(x.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return transposed(x, call.attribute<Integers>("perm").value_or(reversed));
}

Value flatten(Call& call) {
  const Term x = call.input(0);
  const std::int64_t axis = call.integer("axis", 1);
  return flattened(x, std::cmp_equal(axis, x.rank()) ? x.rank() : resolve_axis(axis, x.rank()));
}

Value reshape(Call& call) {
  const Term x = call.input(0);
  const bool zero_copies = call.integer("allowzero", 0) == 0;
  std::vector<Dim> dims;
  for (const std::int64_t size : call.integers(1)) {
    if (size == -1) {
      dims.push_back(Dim::dynamic());
    } else if (size == 0 && zero_copies && dims.size() < x.rank()) {
      dims.push_back(x.shape()[dims.size()]);
    } else if (size == 1 && dims.empty() && call.scope().batch_of_one && !x.values()) {
      dims.push_back(Dim::rows());
    } else {
      dims.emplace_back(size);
    }
  }
  return x.reshaped(Shape(std::move(dims)));
}

Value squeeze(Call& call) {
  const Term x = call.input(0);
  const Shape shape = x.shape();
  const std::set<std::size_t> axes = resolve_axes(axes_of(call), shape.rank());
  std::vector<Dim> dims;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const bool dropped = axes.empty() ? shape[axis] == 1 : axes.contains(axis);
    if (!dropped) dims.push_back(shape[axis]);
  }
  return x.reshaped(Shape(std::move(dims)));
}

Value unsqueeze(Call& call) {
  const Term x = call.input(0);
  const Integers axes = axes_of(call);
  std::vector<Dim> dims = x.shape().dims();
  for (const std::size_t axis : resolve_axes(axes, x.rank() + axes.size())) {
    dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  }
  return x.reshaped(Shape(std::move(dims)));
}

Value concat(Call& call) {
  const Term first = call.input(0);
  require_last_of_two(first, {call.integer("axis", 0)});
  std::vector<Term> others;
  for (std::size_t i = 1; i < call.node().inputs.size(); ++i) others.push_back(call.input(i));
  return first.apply(TensorOp::concat, others);
}

// Values that pass through

Value constant(Call& call) {
  if (auto tensor = call.attribute<Literal>("value")) return *std::move(tensor);
  Literal literal;
  if (const auto number = call.attribute<float>("value_float")) {
    literal.float_data = {*number};
    literal.type = ElementType::f32;
  } else if (auto numbers = call.attribute<Floats>("value_floats")) {
    literal.dims = {std::ssize(*numbers)};
    literal.float_data = *std::move(numbers);
    literal.type = ElementType::f32;
  } else if (const auto integer = call.attribute<std::int64_t>("value_int")) {
    literal.integer_data = {*integer};
    literal.type = ElementType::i64;
  } else if (auto integers = call.attribute<Integers>("value_ints")) {
    literal.dims = {std::ssize(*integers)};
    literal.integer_data = *std::move(integers);
    literal.type = ElementType::i64;
  }
  return literal;
}

Value identity(Call& call) { return call.value(0); }

Value dropout(Call& call) {
  call.ignore("ratio");
  call.ignore("seed");
  if (call.has_input(1)) call.value(1);  // The ratio, in later opsets.
  if (call.has_input(2) && call.integers(2) != Integers{0}) {
    throw PipelineError("it is in training mode", "export the model for inference");
  }
  return call.input(0);
}

Value cast(Call& call) {
  const auto to = static_cast<ElementType>(call.integer("to", 0));
  if (to != ElementType::f32) throw PipelineError("it casts to " + to_string(to), "only float32 is computed");
  // These two concern 8-bit floats.
  call.ignore("saturate");
  call.ignore("round_mode");
  return call.input_as_float(0);
}

// Arithmetic

template <TensorOp op>
Value unary(Call& call) {
  return call.input(0).apply(op);
}

template <TensorOp op>
Value binary(Call& call) {
  return call.input(0).apply(op, call.input(1));
}

template <TensorOp op>
Value variadic(Call& call) {
  Term result = call.input(0);
  for (std::size_t i = 1; i < call.node().inputs.size(); ++i) result = result.apply(op, call.input(i));
  return result;
}

Value power(Call& call) {
  const Term base = call.input(0);
  const Term exponent = call.input_as_float(1);
  // Exporters spell a variance this way, and a product costs far less than `pow`.
  const bool squares = exponent.rank() == 0 && exponent.values() && exponent.values()->front() == 2;
  return squares ? base * base : base.apply(TensorOp::power, exponent);
}

Value reciprocal(Call& call) {
  const Term x = call.input(0);
  return x.constant({}, {1}) / x;
}

Value clip(Call& call) {
  Term x = call.input(0);
  // The bounds were attributes before opset 11.
  if (const auto low = call.attribute<float>("min")) x = max(x, *low);
  if (call.has_input(1)) x = max(x, call.input(1));
  if (const auto high = call.attribute<float>("max")) x = min(x, *high);
  if (call.has_input(2)) x = min(x, call.input(2));
  return x;
}

// Matrix products

Term scaled(const Term& x, float factor) { return factor == 1 ? x : x * factor; }

Value matmul(Call& call) {
  const Term left = call.input(0);
  const Term right = call.input(1);
  if (right.rank() != 1) return left.apply(TensorOp::matmul, right);
  return left.apply(TensorOp::matmul, right.reshaped({Dim::dynamic(), 1})).reshaped({Dim::dynamic()});
}

Value gemm(Call& call) {
  const auto operand = [&](std::size_t index, std::string_view flag) {
    return call.integer(flag, 0) != 0 ? transposed(call.input(index), {1, 0}) : call.input(index);
  };
  // Scaling the weights costs nothing per row.
  const Term product =
      operand(0, "transA").apply(TensorOp::matmul, scaled(operand(1, "transB"), call.number("alpha", 1)));
  const float beta = call.number("beta", 1);
  return call.has_input(2) ? product + scaled(call.input(2), beta) : product;
}

// Activations

Value leaky_relu(Call& call) {
  const Term x = call.input(0);
  return where_positive(x, x, x * call.number("alpha", 0.01F));
}

Value prelu(Call& call) {
  const Term x = call.input(0);
  return where_positive(x, x, x * call.input(1));
}

Term exponential_unit(const Term& x, float alpha) { return where_positive(x, x, scaled(exp(x) - 1.0F, alpha)); }

Value elu(Call& call) { return exponential_unit(call.input(0), call.number("alpha", 1)); }

Value selu(Call& call) {
  return exponential_unit(call.input(0), call.number("alpha", 1.67326319F)) * call.number("gamma", 1.05070102F);
}

Value gelu(Call& call) {
  using std::numbers::inv_sqrtpi_v, std::numbers::sqrt2_v;
  const Term x = call.input(0);
  const std::string_view form = call.attribute<std::string_view>("approximate").value_or("none");
  if (form == "none") return x * 0.5F * (erf(x * (1 / sqrt2_v<float>)) + 1.0F);
  if (form != "tanh") Call::refuse("approximate");
  return x * 0.5F * (tanh((x + x * x * x * 0.044715F) * (sqrt2_v<float> * inv_sqrtpi_v<float>)) + 1.0F);
}

Term ramp(const Term& x, float slope, float offset) { return max(min(x * slope + offset, 1.0F), 0.0F); }

Value hard_sigmoid(Call& call) { return ramp(call.input(0), call.number("alpha", 0.2F), call.number("beta", 0.5F)); }

Value hard_swish(Call& call) {
  const Term x = call.input(0);
  return x * ramp(x, 1.0F / 6, 0.5F);
}

// max(x, 0) + log(1 + e), with e = exp(-|x|), cannot overflow. Kahan's factor makes up for the rounding of 1 + e.
Value softplus(Call& call) {
  const Term x = call.input(0);
  const Term e = exp(-abs(x));
  const Term sum = e + 1.0F;
  const Term kept = sum - 1.0F;
  return x.apply(TensorOp::relu) + where_positive(kept, log(sum) * (e / kept), e);
}

Value softsign(Call& call) {
  const Term x = call.input(0);
  return x / (abs(x) + 1.0F);
}

// Along a row

Term row_mean(const Term& x) { return row_sum(x) / static_cast<float>(x.shape()[1].size()); }

Term probabilities(const Term& shifted) {
  const Term e = exp(shifted);
  return e / row_sum(e);
}

Term log_probabilities(const Term& shifted) { return shifted - log(row_sum(exp(shifted))); }

template <Term (*normalize)(const Term&)>
Value softmax(Call& call) {
  const Term x = call.input(0);
  // Before opset 13 it spanned all dims from the axis on.
  const bool spans = call.scope().opset < 13;
  const std::int64_t axis = call.integer("axis", spans ? 1 : -1);
  if (!spans) require_last_of_two(x, {axis});
  const Term matrix = flattened(x, resolve_axis(axis, x.rank()));
  return normalize(matrix - row_max(matrix)).reshaped(x.shape());
}

template <Term (*along_row)(const Term&)>
Value reduce(Call& call) {
  const Term x = call.input(0);
  const Integers axes = axes_of(call);
  const bool keeps_dims = call.integer("keepdims", 1) != 0;
  if (call.integer("noop_with_empty_axes", 0) != 0 && axes.empty()) return x;
  require_last_of_two(x, axes);
  return keeps_dims ? along_row(x) : along_row(x).reshaped({Dim::dynamic()});
}

Value layer_normalization(Call& call) {
  const Term x = call.input(0);
  call.require_default("stash_type", static_cast<std::int64_t>(ElementType::f32));
  const Term matrix = flattened(x, resolve_axis(call.integer("axis", -1), x.rank()));
  const Term centred = matrix - row_mean(matrix);
  const Term deviation = sqrt(row_mean(centred * centred) + call.number("epsilon", 1e-5F));
  const Term result = (centred / deviation).reshaped(x.shape()) * call.input(1);
  return call.has_input(2) ? result + call.input(2) : result;
}

Value batch_normalization(Call& call) {
  const Term x = call.input(0);
  call.ignore("momentum");
  call.require_default("spatial", 1);
  // Before opset 14, further outputs were the only sign of training.
  if (call.integer("training_mode", 0) != 0 || call.node().outputs.size() > 1) {
    throw PipelineError("it is in training mode", "export the model for inference");
  }
  std::vector<Dim> dims{Dim::dynamic()};
  while (dims.size() + 1 < x.rank()) dims.emplace_back(1);
  const auto per_channel = [&](std::size_t index) { return call.input(index).reshaped(Shape(dims)); };
  const Term gain = per_channel(1) / sqrt(per_channel(4) + call.number("epsilon", 1e-5F));
  return (x - per_channel(3)) * gain + per_channel(2);
}

// scikit-learn's linear models

Term list_attribute(Call& call, const Term& x, std::string_view name, float fallback) {
  const Floats values = call.attribute<Floats>(name).value_or(Floats{fallback});
  return x.constant({std::ssize(values)}, values);
}

Value scaler(Call& call) {
  const Term x = call.input(0);
  return (x - list_attribute(call, x, "offset", 0)) * list_attribute(call, x, "scale", 1);
}

Value linear_regressor(Call& call) {
  const Term x = call.input(0);
  if (call.attribute<std::string_view>("post_transform").value_or("NONE") != "NONE") Call::refuse("post_transform");
  const Term weights =
      list_attribute(call, x, "coefficients", 0).reshaped({call.integer("targets", 1), Dim::dynamic()});
  return x.apply(TensorOp::matmul, transposed(weights, {1, 0})) + list_attribute(call, x, "intercepts", 0);
}

struct Operator {
  std::string_view name;
  Value (*lower)(Call&);
};

constexpr auto operators = std::to_array<Operator>({
    {"Abs", unary<TensorOp::abs>},
    {"Add", binary<TensorOp::add>},
    {"BatchNormalization", batch_normalization},
    {"Cast", cast},
    {"Clip", clip},
    {"Concat", concat},
    {"Constant", constant},
    {"Div", binary<TensorOp::divide>},
    {"Dropout", dropout},
    {"Elu", elu},
    {"Erf", unary<TensorOp::erf>},
    {"Exp", unary<TensorOp::exp>},
    {"Flatten", flatten},
    {"Gelu", gelu},
    {"Gemm", gemm},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", hard_swish},
    {"Identity", identity},
    {"LayerNormalization", layer_normalization},
    {"LeakyRelu", leaky_relu},
    {"Log", unary<TensorOp::log>},
    {"LogSoftmax", softmax<log_probabilities>},
    {"MatMul", matmul},
    {"Max", variadic<TensorOp::maximum>},
    {"Min", variadic<TensorOp::minimum>},
    {"Mul", binary<TensorOp::multiply>},
    {"Neg", unary<TensorOp::negate>},
    {"PRelu", prelu},
    {"Pow", power},
    {"Reciprocal", reciprocal},
    {"ReduceMax", reduce<row_max>},
    {"ReduceMean", reduce<row_mean>},
    {"ReduceSum", reduce<row_sum>},
    {"Relu", unary<TensorOp::relu>},
    {"Reshape", reshape},
    {"Selu", selu},
    {"Sigmoid", unary<TensorOp::sigmoid>},
    {"Softmax", softmax<probabilities>},
    {"Softplus", softplus},
    {"Softsign", softsign},
    {"Sqrt", unary<TensorOp::sqrt>},
    {"Squeeze", squeeze},
    {"Sub", binary<TensorOp::subtract>},
    {"Sum", variadic<TensorOp::add>},
    {"Tanh", unary<TensorOp::tanh>},
    {"Transpose", transpose},
    {"Unsqueeze", unsqueeze},
    {"ai.onnx.ml.LinearRegressor", linear_regressor},
    {"ai.onnx.ml.Scaler", scaler},
});

}  // namespace

Value lower(const Node& node, Scope& scope) {
  const auto* found = std::ranges::find(operators, node.op, &Operator::name);
  if (found == operators.end()) {
    throw PipelineError(
        "this op is not supported",
        fmt::format("the ops are {}", fmt::join(operators | std::views::transform(&Operator::name), ", ")));
  }
  Call call(node, scope);
  Value result = found->lower(call);
  call.refuse_what_was_not_read();
  return result;
}

}  // namespace graphynx::onnx
