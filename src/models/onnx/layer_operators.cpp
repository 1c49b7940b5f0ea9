#include <algorithm>
#include <limits>

#include "base/errors.hpp"
#include "models/onnx/call.hpp"

namespace graphynx::onnx {
namespace {

using namespace nn;

Value gemm(Call& call) {
  const auto side = [&](std::size_t index, std::string_view transposes) {
    if (call.input(index).shape().rank() != 2)
      throw PipelineError("it takes matrices, not " + call.input(index).shape().to_string());
    return call.flag(transposes) ? transpose(call.input(index)) : call.input(index);
  };
  const auto scaled = [&](const Value& x, std::string_view by) {
    return call.number(by, 1) == 1 ? x : x * call.number(by, 1);
  };
  const Value a = side(0, "transA");
  const Value sums = scaled(matmul(a, side(1, "transB")), "alpha");
  call.ignore("beta");
  return call.has_input(2) ? sums + scaled(call.input(2), "beta") : sums;
}

Sliding sliding_of(Call& call, const Axes& sizes) {
  const Dims dims = dims_of(call.input(0).shape());
  const std::size_t count = sizes.size();
  const Axes strides = call.get("strides", Axes(count, 1));
  const Axes dilations = call.get("dilations", Axes(count, 1));
  const Axes pads = call.get("pads", Axes(2 * count, 0));
  const auto is_sane = [](const Axes& numbers) {
    return std::ranges::all_of(numbers, [](i64 each) { return each >= 1 && each <= 1 << 24; });
  };
  if (dims.size() != count + 2 || strides.size() != count || dilations.size() != count || pads.size() != 2 * count ||
      !is_sane(sizes) || !is_sane(strides) || !is_sane(dilations))
    throw PipelineError("its window does not fit its input, which is " + call.input(0).shape().to_string());
  const std::size_t mode = call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  Sliding sliding;
  for (std::size_t i = 0; i < count; ++i) {
    Sliding::Axis& axis = sliding.axes.emplace_back(sizes[i], strides[i], dilations[i], pads[i], pads[count + i]);
    if (mode == 0) continue;
    const i64 all =
        mode == 1 ? 0 : std::max<i64>((dims[2 + i] - 1) / axis.stride * axis.stride + axis.reach() - dims[2 + i], 0);
    axis.before = mode == 2 ? all / 2 : all - all / 2;
    axis.after = all - axis.before;
  }
  return sliding;
}

Value conv(Call& call) {
  const Dims weights = dims_of(call.input(1).shape());
  const Axes sizes(weights.begin() + checked_axis(2, weights.size()), weights.end());
  if (call.get("kernel_shape", sizes) != sizes) Call::refuse("kernel_shape");
  Sliding sliding = sliding_of(call, sizes);
  sliding.groups = std::min<i64>(call.integer("group", 1), INT32_MAX);
  return convolution(call.input(0), call.input(1), call.optional_input(2), std::move(sliding));
}

Value pooled(TensorOp op, Call& call) {
  Sliding sliding = sliding_of(call, call.get<Axes>("kernel_shape"));
  sliding.ceil_mode = call.flag("ceil_mode") && call.get<std::string>("auto_pad", "NOTSET") == "NOTSET";
  sliding.counts_padding = op == TensorOp::average_pool && call.flag("count_include_pad");
  // It is about the indices, which we do not give.
  call.ignore("storage_order");
  return pool(op, call.input(0), std::move(sliding));
}

Value batch_normalization(Call& call) {
  call.ignore("momentum");
  call.require_default("training_mode", 0);
  call.require_default("spatial", 1);
  const Value x = call.input(0);
  const auto like_x = [&](std::size_t index) { return cast(call.input(index), x.dtype()); };
  return batch_norm(x, like_x(3), like_x(4), like_x(1), like_x(2), call.number("epsilon", 1e-5F));
}

Axes normalized_axes(Call& call) {
  call.require_default("stash_type", 1);
  const std::size_t rank = call.input(0).shape().rank();
  return axes_from(checked_axis(call.integer("axis", -1), rank), rank);
}

Value layer_normalization(Call& call) {
  const Value x = call.input(0);
  const Axes axes = normalized_axes(call);
  const Value centre = mean(x, axes, true);
  const Value centred = x - centre;
  const Value factor = 1 / sqrt(mean(centred * centred, axes, true) + call.number("epsilon", 1e-5F));
  call.give(1, cast(centre, DType::f32));
  call.give(2, cast(factor, DType::f32));
  const Value scaled = centred * factor * call.input(1);
  return call.has_input(2) ? scaled + call.input(2) : scaled;
}

// Until opset 13 it spanned all axes from the one that is given.
Value over_axis(Value (*apply)(const Value&, i64), Call& call) {
  const Value x = call.input(0);
  if (call.scope().opset >= 13) return apply(x, call.integer("axis", -1));
  return reshape(apply(flatten(x, call.integer("axis", 1)), -1), x.shape());
}

Value log_sum_exp(const Value& x, const Axes& axes, bool keep) {
  const Value largest = max(x, axes, true);
  const Value shift = where(abs(largest) < std::numeric_limits<f64>::infinity(), largest, 0);
  const Value total = log(sum(exp(x - shift), axes, true)) + shift;
  return keep ? total : squeeze(total, axes);
}

Value place_of_extreme(Value (*first_place)(const Value&, i64, bool), Call& call) {
  const Value x = call.input(0);
  const i64 axis = checked_axis(call.integer("axis", 0), x.shape().rank());
  const bool keep = call.flag("keepdims", true);
  if (!call.flag("select_last_index")) return first_place(x, axis, keep);
  return x.shape()[axis].size() - 1 - first_place(slice(x, axis, -1, INT64_MIN, -1), axis, keep);
}

}  // namespace

void add_layer_operators(Operators& all) {
  all["Gemm"] = gemm;
  all["Conv"] = conv;
  all["BatchNormalization"] = batch_normalization;
  all["LayerNormalization"] = layer_normalization;
  all["MaxPool"] = std::bind_front(pooled, TensorOp::max_pool);
  all["AveragePool"] = std::bind_front(pooled, TensorOp::average_pool);
  all["Softmax"] = std::bind_front(over_axis, softmax);
  all["LogSoftmax"] = std::bind_front(over_axis, log_softmax);
  all["ArgMax"] = std::bind_front(place_of_extreme, argmax);
  all["ArgMin"] = std::bind_front(place_of_extreme, argmin);
  all["MatMul"] = [](Call& call) { return matmul(call.input(0), call.input(1)); };
  all["GlobalAveragePool"] = [](Call& call) {
    return mean(call.input(0), axes_from(2, call.input(0).shape().rank()), true);
  };
  all["GlobalMaxPool"] = [](Call& call) {
    return max(call.input(0), axes_from(2, call.input(0).shape().rank()), true);
  };
  all["InstanceNormalization"] = [](Call& call) {
    const Value x = call.input(0);
    return normalized(x, axes_from(2, x.shape().rank()), call.number("epsilon", 1e-5F)) *
               per_channel(call.input(1), x) +
           per_channel(call.input(2), x);
  };
  all["RMSNormalization"] = [](Call& call) {
    const Value x = call.input(0);
    return x / sqrt(mean(x * x, normalized_axes(call), true) + call.number("epsilon", 1e-5F)) * call.input(1);
  };
  all["LpNormalization"] = [](Call& call) {
    const Value x = call.input(0);
    const Axes axes{call.integer("axis", -1)};
    if (call.integer("p", 2) != 1) call.require_default("p", 2);
    const Value norm = call.integer("p", 2) == 1 ? sum(abs(x), axes, true) : sqrt(sum(x * x, axes, true));
    return where(equal(norm, 0), 0, x / norm);
  };

  const auto reduction = [&](std::string_view name, Value (*apply)(const Value&, const Axes&, bool)) {
    all[name] = [apply](Call& call) {
      const Axes given = call.integers(1, "axes").value_or(Axes());
      const bool takes_all = !call.flag("noop_with_empty_axes") && given.empty();
      return apply(call.input(0), takes_all ? axes_from(0, call.input(0).shape().rank()) : given,
                   call.flag("keepdims", true));
    };
  };
  reduction("ReduceSum", sum);
  reduction("ReduceMean", mean);
  reduction("ReduceProd", product);
  reduction("ReduceMax", max);
  reduction("ReduceMin", min);
  reduction("ReduceLogSumExp", log_sum_exp);
  reduction("ReduceL1", [](const Value& x, const Axes& axes, bool keep) { return sum(abs(x), axes, keep); });
  reduction("ReduceL2", [](const Value& x, const Axes& axes, bool keep) { return sqrt(sum(x * x, axes, keep)); });
  reduction("ReduceSumSquare", [](const Value& x, const Axes& axes, bool keep) { return sum(x * x, axes, keep); });
  reduction("ReduceLogSum", [](const Value& x, const Axes& axes, bool keep) { return log(sum(x, axes, keep)); });
}

}  // namespace graphynx::onnx
