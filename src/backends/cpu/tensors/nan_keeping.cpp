#include "backends/cpu/tensors/nan_keeping.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/threads.hpp"

namespace graphynx::cpu {
namespace {

constexpr f32 float_infinity = std::numeric_limits<f32>::infinity();

std::span<f32> floats_at(const Access& dense, Addresses buffers) {
  return {static_cast<f32*>(buffers[dense.buffer]), static_cast<std::size_t>(count_of(dense.at.dims))};
}

void apply_relu(std::span<f32> values, unsigned threads) {
  constexpr std::size_t part_size = 1 << 18;
  for_each_index((values.size() + part_size - 1) / part_size, threads, [&](std::size_t part) {
    const std::size_t first = part * part_size;
    for (f32& value : values.subspan(first, std::min(part_size, values.size() - first))) value = value < 0 ? 0 : value;
  });
}

// It has no early exit, so that it is vectorised.
bool are_all_finite(std::span<const f32> values) {
  u32 found = 0;
  for (const f32 value : values) found |= std::abs(value) < float_infinity ? 0 : 1;
  return found == 0;
}

f32 largest_in_window(const SlidingTask& task, const f32* image, i64 row, i64 column) {
  const Strided& at = task.x.at;
  const auto range_along = [&](std::size_t index, i64 window) {
    const Sliding::Axis& axis = task.node->sliding.axes[index];
    const i64 first = window * axis.stride - axis.before;
    return std::pair(std::max<i64>(first, 0), std::min(first + axis.size, at.dims[2 + index]));
  };
  const auto [top, bottom] = range_along(0, row);
  const auto [left, right] = range_along(1, column);
  f32 largest = -float_infinity;
  for (i64 y = top; y < bottom; ++y) {
    for (i64 x = left; x < right; ++x) {
      const f32 value = image[y * at.strides[2] + x * at.strides[3]];
      largest = value > largest || std::isnan(value) ? value : largest;
    }
  }
  return largest;
}

void pool_plainly(const SlidingTask& task, const f32* input, f32* output) {
  const Strided& in = task.x.at;
  const Strided& out = task.out.at;
  for (i64 image = 0; image < out.dims[0]; ++image) {
    for (i64 row = 0; row < out.dims[2]; ++row) {
      for (i64 column = 0; column < out.dims[3]; ++column) {
        f32* pixel = output + image * out.strides[0] + row * out.strides[2] + column * out.strides[3];
        for (i64 channel = 0; channel < out.dims[1]; ++channel)
          pixel[channel * out.strides[1]] =
              largest_in_window(task, input + image * in.strides[0] + channel * in.strides[1], row, column);
      }
    }
  }
}

}  // namespace

Step with_nan_kept(Step library, const SlidingTask& task, unsigned threads) {
  if (task.node->op == TensorOp::max_pool) {
    return [pool = std::move(library), task](Addresses buffers) {
      const std::span<const f32> input = floats_at(task.x, buffers);
      are_all_finite(input) ? pool(buffers) : pool_plainly(task, input.data(), floats_at(task.out, buffers).data());
    };
  }
  if (task.followers.empty() || task.followers.back().op != TensorOp::relu) return library;
  return [convolve = std::move(library), out = task.out, threads](Addresses buffers) {
    convolve(buffers);
    apply_relu(floats_at(out, buffers), threads);
  };
}

}  // namespace graphynx::cpu
