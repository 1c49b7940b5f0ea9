#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "models/onnx/call.hpp"

// Inputs have fixed shapes by now, so whatever a model works out from its shapes is a constant.
namespace graphynx::onnx {
namespace {

using namespace nn;

Dims dims_of(const Value& x) { return graphynx::dims_of(x.shape()); }

Value constant(Call& call) {
  if (const auto* one = call.attribute<f32>("value_float")) return Tensor::of({}, {*one});
  if (const auto* one = call.attribute<i64>("value_int")) return Tensor::of({}, {*one});
  if (const auto* list = call.attribute<std::vector<f32>>("value_floats"))
    return Tensor::of({std::ssize(*list)}, *list);
  if (const auto* list = call.attribute<std::vector<i64>>("value_ints")) return integers(*list);
  if (const auto* literal = call.attribute<Literal>("value")) return literal->tensor();
  throw PipelineError("its value is text, or sparse");
}

Value shape(Call& call) {
  return slice(integers(dims_of(call.input(0))), 0, call.integer("start", 0), call.integer("end", INT64_MAX));
}

Value range(Call& call) {
  const auto number = [&](std::size_t index) {
    return call.constant(index).to(DType::f64).reshaped({}).values<f64>()[0];
  };
  const f64 count = std::max(std::ceil((number(1) - number(0)) / number(2)), 0.0);
  if (!(count <= 1 << 24)) throw PipelineError("it has too many elements");
  const DType type = call.input(0).dtype();
  const DType wide = type.is_float() ? DType::f64 : DType::i64;
  const Value steps = cast(positions(broadcast_to(0, {static_cast<i64>(count)}), 0), wide);
  call.ignore("stash_type");
  return cast(cast(call.input(0), wide) + steps * cast(call.input(2), wide), type);
}

Value reshaped(Call& call) {
  const Value x = call.input(0);
  const bool allows_zero = call.flag("allowzero");
  std::vector<Dim> dims;
  for (const i64 size : call.integers(1)) {
    const bool is_kept = size == 0 && !allows_zero;
    dims.push_back(size == -1 ? Dim::dynamic()
                              : (is_kept ? x.shape()[checked_axis(std::ssize(dims), x.shape().rank())] : Dim(size)));
  }
  return reshape(x, Shape(std::move(dims)));
}

Value flattened(Call& call) {
  const Dims dims = dims_of(call.input(0));
  const i64 given = call.integer("axis", 1);
  const i64 axis = given == std::ssize(dims) ? given : checked_axis(given, dims.size());
  return reshape(call.input(0), {count_of(std::span(dims).first(axis)), count_of(std::span(dims).subspan(axis))});
}

Value squeezed(Call& call) {
  const Value x = call.input(0);
  Axes ones = axes_from(0, x.shape().rank());
  std::erase_if(ones, [&](i64 axis) { return x.shape()[axis] != 1; });
  return squeeze(x, call.integers(1, "axes").value_or(ones));
}

Value transposed(Call& call) {
  Axes reversed = axes_from(0, call.input(0).shape().rank());
  std::ranges::reverse(reversed);
  return transpose(call.input(0), call.get("perm", reversed));
}

Value sliced(Call& call) {
  const Axes starts = call.integers(1, "starts").value_or(Axes());
  const Axes ends = call.integers(2, "ends").value_or(Axes());
  const Axes axes = call.integers(3, "axes").value_or(axes_from(0, starts.size()));
  const Axes steps = call.has_input(4) ? call.integers(4) : Axes(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
    throw PipelineError("its starts, ends, axes and steps differ in length");
  Value x = call.input(0);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    // Unlike Python, going backwards from before the start takes the first element.
    const i64 size = dims_of(x)[checked_axis(axes[i], x.shape().rank())];
    x = slice(x, axes[i], std::max(starts[i], -size), ends[i], steps[i]);
  }
  return x;
}

Value split(Call& call) {
  const Value x = call.input(0);
  const i64 axis = checked_axis(call.integer("axis", 0), x.shape().rank());
  const i64 count = std::ssize(call.node().outputs);
  call.require_default("num_outputs", count);
  const i64 size = dims_of(x)[axis];
  const Axes sizes = call.integers(1, "split").value_or(Axes(count, (size + count - 1) / count));
  if (std::ssize(sizes) != count || std::ranges::any_of(sizes, [&](i64 each) { return each < 0 || each > size; }))
    throw PipelineError("its sizes do not fit its input and its outputs");
  for (i64 i = 1, start = sizes[0]; i < count; start += sizes[i++])
    call.give(i, slice(x, axis, start, start + sizes[i]));
  return slice(x, axis, 0, sizes[0]);
}

Value tiled(Call& call) {
  Value x = call.input(0);
  for (i64 axis = 0; const i64 repeats : call.integers(1)) {
    Dims dims = dims_of(x);
    dims.insert(dims.begin() + checked_axis(axis, dims.size()), repeats);
    x = flatten(broadcast_to(unsqueeze(x, {axis}), shape_of(dims)), axis, axis + 1);
    ++axis;
  }
  return x;
}

enum class Padding : u8 { constant, reflect, edge, wrap };

Value padded_along(const Value& x, i64 axis, i64 before, i64 after, Padding mode, const Value& fill) {
  Dims dims = dims_of(x);
  const i64 size = dims[axis];
  if (before == 0 && after == 0) return x;
  if (std::max(before, after) > 1 << 24 || std::min(before, after) < -size)
    throw PipelineError("its padding is too large");
  if (mode == Padding::constant) {
    const auto margin = [&](i64 count) {
      dims[axis] = std::max<i64>(count, 0);
      return broadcast_to(fill, shape_of(dims));
    };
    return concat(
        {margin(before), slice(x, axis, std::max<i64>(-before, 0), size + std::min<i64>(after, 0)), margin(after)},
        axis);
  }
  const i64 period = std::max<i64>(mode == Padding::wrap ? size : 2 * size - 2, 1);
  std::vector<i64> places;
  for (i64 place = -before; place < size + after; ++place) {
    const i64 wrapped = (place % period + period) % period;
    places.push_back(mode == Padding::edge ? std::max<i64>(std::min(place, size - 1), 0)
                                           : (wrapped < size ? wrapped : period - wrapped));
  }
  return take(x, integers(places), axis);
}

Value padded(Call& call) {
  Value x = call.input(0);
  const Axes pads = call.integers(1, "pads").value_or(Axes());
  const Axes axes = call.has_input(3) ? call.integers(3) : axes_from(0, x.shape().rank());
  if (pads.size() != 2 * axes.size()) throw PipelineError("it needs two pads for each axis");
  const auto mode = static_cast<Padding>(call.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  const Value fill = call.has_input(2) ? reshape(call.input(2), {}) : cast(call.number("value", 0), x.dtype());
  for (std::size_t i = 0; i < axes.size(); ++i)
    x = padded_along(x, checked_axis(axes[i], x.shape().rank()), pads[i], pads[axes.size() + i], mode, fill);
  return x;
}

Value triangle(Call& call) {
  const Value x = call.input(0);
  const Value diagonal = positions(x, -1) - positions(x, -2);
  const Value edge = call.has_input(1) ? reshape(call.input(1), {}) : Value(0);
  return where(call.flag("upper", true) ? diagonal >= edge : diagonal <= edge, x, 0);
}

}  // namespace

void add_shape_operators(Operators& all) {
  all["Constant"] = constant;
  all["Shape"] = shape;
  all["Range"] = range;
  all["Reshape"] = reshaped;
  all["Flatten"] = flattened;
  all["Squeeze"] = squeezed;
  all["Transpose"] = transposed;
  all["Slice"] = sliced;
  all["Split"] = split;
  all["Tile"] = tiled;
  all["Pad"] = padded;
  all["Trilu"] = triangle;
  all["Size"] = [](Call& call) { return Value(Tensor::of({}, {count_of(dims_of(call.input(0)))})); };
  all["Unsqueeze"] = [](Call& call) { return unsqueeze(call.input(0), call.integers(1, "axes").value_or(Axes())); };
  all["Concat"] = [](Call& call) { return concat(call.all_inputs(), call.integer("axis", 1)); };
  all["Gather"] = [](Call& call) { return take(call.input(0), call.input(1), call.integer("axis", 0)); };
  all["Expand"] = [](Call& call) {
    return broadcast_to(call.input(0), call.input(0).shape().broadcast_with(shape_of(call.integers(1))));
  };
  all["ConstantOfShape"] = [](Call& call) {
    const auto* fill = call.attribute<Literal>("value");
    return broadcast_to(fill != nullptr ? fill->tensor().reshaped({}) : Tensor(DType::f32, {}),
                        shape_of(call.integers(0)));
  };
}

}  // namespace graphynx::onnx
