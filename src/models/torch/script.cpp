#include "models/torch/script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "models/ops/inference.hpp"

namespace graphynx::torch {
namespace {

constexpr std::pair<TensorOp, std::string_view> renamed[] = {
    {TensorOp::subtract, "sub"},       {TensorOp::multiply, "mul"},     {TensorOp::divide, "div"},
    {TensorOp::remainder, "fmod"},     {TensorOp::equal, "eq"},         {TensorOp::less, "lt"},
    {TensorOp::at_most, "le"},         {TensorOp::both, "logical_and"}, {TensorOp::either, "logical_or"},
    {TensorOp::invert, "logical_not"}, {TensorOp::negate, "neg"}};

// As c10::ScalarType numbers them, by `DType::Id`.
constexpr int type_numbers[] = {11, 0, 27, 28, 29, 1, 2, 3, 4, 5, 15, 6, 7};

std::string list_of(const std::vector<i64>& numbers) { return fmt::format("[{}]", fmt::join(numbers, ", ")); }

// libtorch pads both ends alike, and a pool by at most half of its window.
std::string sliding(const TensorNode& node, std::string x, const std::string& weights) {
  std::vector<Sliding::Axis> axes = node.sliding.axes;
  const auto each = [&](i64 Sliding::Axis::* member) {
    std::vector<i64> numbers(axes.size());
    std::ranges::transform(axes, numbers.begin(), member);
    return list_of(numbers);
  };
  const bool is_convolution = node.op == TensorOp::convolution;
  const bool is_average = node.op == TensorOp::average_pool;
  if (std::ranges::any_of(axes, [&](const Sliding::Axis& axis) {
        return axis.before != axis.after || (!is_convolution && 2 * axis.before > axis.size) ||
               (is_average && axis.dilation != 1);
      })) {
    if (!is_convolution)
      throw PipelineError("libtorch has no pooling with such padding or dilation", "use `runtime: native`");
    std::vector<i64> pads;
    for (Sliding::Axis& axis : axes | std::views::reverse)
      pads.insert(pads.end(), {std::exchange(axis.before, 0), axis.after});
    x = fmt::format("torch.constant_pad_nd({}, {})", x, list_of(pads));
  }
  const auto flag = [](bool value) { return value ? "True" : "False"; };
  using Axis = Sliding::Axis;
  if (is_convolution)
    return fmt::format("torch.conv{}d({}, {}, None, {}, {}, {}, {})", axes.size(), x, weights, each(&Axis::stride),
                       each(&Axis::before), each(&Axis::dilation), node.sliding.groups);
  const std::string common =
      fmt::format("{}d({}, {}, {}, {}", axes.size(), x, each(&Axis::size), each(&Axis::stride), each(&Axis::before));
  return is_average
             ? fmt::format("torch.avg_pool{}, {}, {})", common, flag(node.sliding.ceil_mode),
                           flag(node.sliding.counts_padding))
             : fmt::format("torch.max_pool{}, {}, {})", common, each(&Axis::dilation), flag(node.sliding.ceil_mode));
}

std::string sliced(const TensorNode& node, const std::string& x) {
  const i64 axis = node.numbers[0];
  const i64 size = node.input(0).dims()[axis];
  const auto [start, count] = range_of_slice(node, size);
  const i64 step = count > 1 ? node.numbers[3] : 1;
  const i64 first = step > 0 ? start : size - 1 - start;
  return fmt::format("torch.slice({}, {}, {}, {}, {})", step > 0 ? x : fmt::format("torch.flip({}, [{}])", x, axis),
                     axis, first, first + count * std::abs(step), std::abs(step));
}

std::string reduced(const TensorNode& node, std::string x) {
  const char* name = node.op == TensorOp::sum ? "sum" : (node.op == TensorOp::largest ? "amax" : "amin");
  if (node.op != TensorOp::product)
    return node.numbers.empty() ? x : fmt::format("torch.{}({}, {}, True)", name, x, list_of(node.numbers));
  for (const i64 axis : node.numbers) x = fmt::format("torch.prod({}, {}, True)", x, axis);
  return x;
}

std::string expression(const TensorNode& node, const std::vector<std::string>& inputs) {
  const std::string& x = inputs[0];
  const std::string dims = list_of(node.dims());
  if (is_reduction(node.op)) return reduced(node, x);
  switch (node.op) {
    case TensorOp::cast: return fmt::format("{}.to({})", x, type_numbers[node.dtype.id()]);
    case TensorOp::reshape:
    case TensorOp::flatten: return fmt::format("{}.reshape({})", x, dims);
    case TensorOp::permute: return fmt::format("{}.permute({}).reshape({})", x, list_of(whole_order_of(node)), dims);
    case TensorOp::expand: return fmt::format("{}.expand({})", x, dims);
    case TensorOp::slice: return sliced(node, x);
    case TensorOp::concat: return fmt::format("torch.cat([{}], {})", join(inputs, ", "), node.numbers[0]);
    case TensorOp::gather:
      // On CUDA an index that is out of range would spoil the context, so it wraps around and the index flag tells.
      return fmt::format("torch.index_select({}, {}, torch.remainder({}.to(4), {}).reshape([-1])).reshape({})", x,
                         node.numbers[0], inputs[1], std::max<i64>(node.input(0).dims()[node.numbers[0]], 1), dims);
    case TensorOp::convolution:
    case TensorOp::max_pool:
    case TensorOp::average_pool: return sliding(node, x, inputs.back());
    case TensorOp::forest:
    case TensorOp::custom:
      throw PipelineError(fmt::format("libtorch has no `{}`", to_string(node.op)), "use `runtime: native`");
    default: break;
  }
  const auto* entry = std::ranges::find(renamed, node.op, &std::pair<TensorOp, std::string_view>::first);
  return fmt::format("torch.{}({}{})", entry != std::end(renamed) ? entry->second : to_string(node.op),
                     join(inputs, ", "),
                     node.op == TensorOp::divide && node.dtype.is_integer() ? ", rounding_mode='trunc'" : "");
}

}  // namespace

Script script_of(const TensorGraph& graph) {
  Script script;
  std::unordered_map<const TensorNode*, std::string> names;
  const auto name = [&](const TensorPtr& node) {
    return names.try_emplace(node.get(), fmt::format("v{}", names.size())).first->second;
  };
  std::vector<std::string> parameters;
  std::string body;
  for (const TensorPtr& node : graph.nodes()) {
    if (node->op == TensorOp::constant) {
      parameters.push_back(name(node));
      script.constants.push_back(node->value);
    }
    std::vector<std::string> inputs(node->inputs.size());
    std::ranges::transform(node->inputs, inputs.begin(), name);
    if (!inputs.empty()) body += fmt::format("  {} = {}\n", name(node), expression(*node, inputs));
  }
  std::ranges::transform(graph.inputs, std::back_inserter(parameters), name);
  std::string results;
  for (const TensorGraph::Output& output : graph.outputs) results += name(output.value) + ", ";
  script.source = fmt::format("def forward({}):\n{}  return ({})\n", join(parameters, ", "), body, results);
  return script;
}

}  // namespace graphynx::torch
