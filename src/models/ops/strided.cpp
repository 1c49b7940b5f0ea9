#include "models/ops/strided.hpp"

#include <numeric>
#include <ranges>

#include "models/ops/inference.hpp"

namespace graphynx {

Strided Strided::row_major(Dims dims) {
  std::vector<i64> order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  return dense(std::move(dims), order);
}

Strided Strided::dense(Dims dims, std::span<const i64> order) {
  std::vector<i64> strides(dims.size());
  for (i64 stride = 1; const i64 axis : order | std::views::reverse) {
    strides[axis] = stride;
    stride *= dims[axis];
  }
  return {std::move(dims), std::move(strides)};
}

Strided Strided::broadcast_to(const Dims& to) const {
  Strided wide{to, std::vector<i64>(to.size()), offset};
  for (std::size_t axis = 0; axis < dims.size(); ++axis)
    wide.strides[to.size() - dims.size() + axis] = dims[axis] == 1 ? 0 : strides[axis];
  return wide;
}

Strided Strided::permuted(std::span<const i64> order) const {
  Strided moved{{}, {}, offset};
  for (const i64 axis : order) {
    moved.dims.push_back(axis < 0 ? 1 : dims[axis]);
    moved.strides.push_back(axis < 0 ? 0 : strides[axis]);
  }
  return moved;
}

// From the last axis on, each new dim is cut from a run of old ones that follow one another in memory.
std::optional<Strided> Strided::reshaped(const Dims& to) const {
  Strided result{to, std::vector<i64>(to.size()), offset};
  if (count_of(to) == 0) return result;
  std::size_t unused = dims.size();
  i64 left = 1;
  i64 stride = 0;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    while (left % to[axis] != 0) {
      if (dims[--unused] == 1) continue;
      if (left == 1) stride = strides[unused];
      if (strides[unused] != stride * left) return {};
      left *= dims[unused];
    }
    result.strides[axis] = stride;
    left /= to[axis];
    stride *= to[axis];
  }
  return result;
}

std::optional<Strided> Strided::viewed_by(const TensorNode& view) const {
  if (view.op == TensorOp::permute) return permuted(view.numbers);
  if (view.op == TensorOp::expand) return broadcast_to(view.dims());
  if (view.op != TensorOp::slice) return reshaped(view.dims());
  const i64 axis = view.numbers[0];
  const auto [start, count] = range_of_slice(view, dims[axis]);
  Strided part = *this;
  part.offset += start * strides[axis];
  part.dims[axis] = count;
  part.strides[axis] *= count > 1 ? view.numbers[3] : 0;
  return part;
}

bool Strided::is_same_as(const Strided& other) const {
  if (dims != other.dims || offset != other.offset) return false;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != 1 && strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

std::vector<i64> Strided::places() const {
  if (count_of(dims) == 0) return {};
  std::vector<i64> all{offset};
  all.reserve(count_of(dims));
  for (std::size_t axis = dims.size(); axis-- > 0;) {
    const std::size_t inner = all.size();
    for (i64 index = 1; index < dims[axis]; ++index) {
      for (std::size_t i = 0; i < inner; ++i) all.push_back(all[i] + index * strides[axis]);
    }
  }
  return all;
}

}  // namespace graphynx
