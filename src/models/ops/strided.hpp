#pragma once

#include "models/ops/node.hpp"

namespace graphynx {

// Where each element of a tensor is among those of another: `offset`, plus each index times its stride.
struct Strided {
  Dims dims;
  std::vector<i64> strides;
  i64 offset = 0;

  static Strided row_major(Dims dims);
  // Without gaps. `order` lists the axes from the slowest to the fastest.
  static Strided dense(Dims dims, std::span<const i64> order);

  Strided broadcast_to(const Dims& to) const;
  // As `TensorOp::permute`.
  Strided permuted(std::span<const i64> order) const;
  // Empty where the elements would have to move.
  std::optional<Strided> reshaped(const Dims& to) const;
  std::optional<Strided> viewed_by(const TensorNode& view) const;

  // The strides of dims of 1 say nothing.
  bool is_same_as(const Strided& other) const;
  // Of every element, in row-major order.
  std::vector<i64> places() const;
};

}  // namespace graphynx
