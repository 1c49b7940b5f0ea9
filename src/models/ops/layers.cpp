#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "base/errors.hpp"
#include "models/ops/ops.hpp"

// The operations that are made of others.
namespace graphynx::nn {
namespace {

void require_rank(std::string_view op, std::string_view what, const Value& value, std::size_t rank) {
  if (value.shape().rank() != rank)
    throw PipelineError(
        fmt::format("{}: its {} must have {} dims, but is {}", op, what, rank, value.shape().to_string()));
}

// Broadcasting would let through what is most likely a mistake.
void require_shape(std::string_view what, const Value& value, const Shape& wanted) {
  if (!value.shape().compatible_with(wanted))
    throw PipelineError(fmt::format("{} must be {}, but is {}", what, wanted.to_string(), value.shape().to_string()));
}

Value first_place_of(const Value& extreme, const Value& x, i64 axis, bool keep) {
  if (x.shape()[checked_axis(axis, x.shape().rank())] == 0) throw PipelineError("an empty axis has no largest element");
  const Value is_extreme = x.dtype().is_float() ? equal(x, extreme) | is_nan(x) : equal(x, extreme);
  return min(where(is_extreme, positions(x, axis), INT64_MAX), {axis}, keep);
}

Value pool2d(TensorOp op, const Value& x, Pair size, const PoolOptions& options) {
  const Pair stride = options.stride.value_or(size);
  const Pair pad = options.padding;
  if (pad.height > size.height / 2 || pad.width > size.width / 2)
    throw PipelineError(fmt::format("{}: its padding is more than half of its window", to_string(op)));
  return pool(
      op, x,
      {{{size.height, stride.height, 1, pad.height, pad.height}, {size.width, stride.width, 1, pad.width, pad.width}},
       1,
       options.ceil_mode,
       options.counts_padding});
}

Axes image_axes(const Value& x) {
  if (x.shape().rank() < 3)
    throw PipelineError("global pooling takes three dims or more, not " + x.shape().to_string());
  return axes_from(2, x.shape().rank());
}

}  // namespace

Value is_nan(const Value& x) { return !equal(x, x); }

Value softplus(const Value& x) { return relu(x) + log(1 + exp(-abs(x))); }

Value gelu(const Value& x, Gelu form) {
  if (form == Gelu::exact) return 0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2)));
  return 0.5 * x * (1 + tanh(std::numbers::sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * x * x * x)));
}

Value argmax(const Value& x, i64 axis, bool keep) { return first_place_of(max(x, {axis}, true), x, axis, keep); }
Value argmin(const Value& x, i64 axis, bool keep) { return first_place_of(min(x, {axis}, true), x, axis, keep); }

Value linear(const Value& x, const Value& weights, const std::optional<Value>& bias) {
  require_rank("linear", "weights", weights, 2);
  const Value sums = matmul(x, transpose(weights));
  if (bias) require_shape("linear: its bias", *bias, {weights.shape()[0]});
  return bias ? sums + *bias : sums;
}

Value embedding(const Value& ids, const Value& table) {
  require_rank("embedding", "table", table, 2);
  // `take` would count a negative id from the end.
  const Value wide = cast(ids, ids.dtype().is_integer() ? DType::i64 : ids.dtype());
  return take(table, wide.dtype() == DType::i64 ? where(wide < 0, INT64_MAX, wide) : wide, 0);
}

Value softmax(const Value& x, i64 axis) {
  const Value powers = exp(x - max(x, {axis}, true));
  return powers / sum(powers, {axis}, true);
}

Value log_softmax(const Value& x, i64 axis) {
  const Value shifted = x - max(x, {axis}, true);
  return shifted - log(sum(exp(shifted), {axis}, true));
}

Value per_channel(const Value& values, const Value& x) {
  require_shape("a value for each channel", values, {x.shape()[checked_axis(1, x.shape().rank())]});
  return unsqueeze(values, axes_from(1, x.shape().rank() - 1));
}

Value batch_norm(const Value& x, const Value& mean, const Value& variance, const Value& scale, const Value& bias,
                 double epsilon) {
  const Value factor = per_channel(scale, x) / sqrt(per_channel(variance, x) + epsilon);
  // A convolution takes in a product and a sum. Elsewhere the mean goes first, which loses less when it is large.
  if (x.shape().rank() > 2) return x * factor + (per_channel(bias, x) - per_channel(mean, x) * factor);
  return (x - per_channel(mean, x)) * factor + per_channel(bias, x);
}

Value normalized(const Value& x, const Axes& axes, f64 epsilon) {
  const Value centred = x - mean(x, axes, true);
  return centred / sqrt(mean(centred * centred, axes, true) + epsilon);
}

Value layer_norm(const Value& x, const Value& scale, const std::optional<Value>& bias, double epsilon) {
  const std::vector<Dim>& dims = x.shape().dims();
  const i64 first =
      std::ssize(dims) - std::clamp<i64>(std::ssize(scale.shape().dims()), 1, std::max<i64>(std::ssize(dims), 1));
  const Shape last(std::vector<Dim>(dims.begin() + checked_axis(first, dims.size()), dims.end()));
  require_shape("layer_norm: its scale", scale, last);
  if (bias) require_shape("layer_norm: its bias", *bias, last);
  const Value scaled = normalized(x, axes_from(first, dims.size()), epsilon) * scale;
  return bias ? scaled + *bias : scaled;
}

Value dropout(const Value& x, double probability) {
  if (!(probability >= 0 && probability <= 1)) throw PipelineError("dropout: its probability must be from 0 to 1");
  return x;
}

Value conv2d(const Value& x, const Value& weights, const std::optional<Value>& bias, const ConvOptions& options) {
  const auto& [stride, pad, dilation, groups] = options;
  return convolution(x, weights, bias,
                     {{{0, stride.height, dilation.height, pad.height, pad.height},
                       {0, stride.width, dilation.width, pad.width, pad.width}},
                      groups});
}

Value max_pool2d(const Value& x, Pair size, const PoolOptions& options) {
  return pool2d(TensorOp::max_pool, x, size, options);
}

Value average_pool2d(const Value& x, Pair size, const PoolOptions& options) {
  return pool2d(TensorOp::average_pool, x, size, options);
}

Value global_average_pool(const Value& x) { return mean(x, image_axes(x)); }
Value global_max_pool(const Value& x) { return max(x, image_axes(x)); }

}  // namespace graphynx::nn
