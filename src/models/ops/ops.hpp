#pragma once

#include "models/ops/node.hpp"

// What importers need beyond the public operations.
namespace graphynx::nn {

// Null unless it is a constant.
const Tensor* constant_of(const Value& x);
Value integers(std::span<const i64> values);
Axes axes_from(i64 first, std::size_t rank);

// 0, 1, ... along that axis of `x`, shaped to broadcast with it.
Value positions(const Value& x, i64 axis);
// For indices that are sure to be in range.
Value take_unchecked(const Value& x, const Value& indices, i64 axis);
// Of any number of axes. A convolution's window takes its sizes from the weights.
Value convolution(const Value& x, const Value& weights, const std::optional<Value>& bias, Sliding sliding);
Value pool(TensorOp op, const Value& x, Sliding sliding);
// [rows, features] to [rows, outputs].
Value trees(const Value& x, std::shared_ptr<const Forest> forest);

// [C] as [C, 1, ...], to broadcast over axis 1 of `x`.
Value per_channel(const Value& values, const Value& x);
// With a mean of 0 and a variance of 1 over the axes.
Value normalized(const Value& x, const Axes& axes, f64 epsilon);
Value softplus(const Value& x);
Value is_nan(const Value& x);

}  // namespace graphynx::nn
