#include "models/ops/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/errors.hpp"
#include "models/ops/fold.hpp"
#include "models/ops/inference.hpp"

namespace graphynx {
namespace {

// Larger work on constants is left to the device, which does it once.
constexpr i64 most_folded_elements = 1 << 16;

// One by one, since a long chain of nodes would overflow the stack.
void destroy(TensorNode* node) {
  thread_local std::vector<TensorNode*>* waiting = nullptr;
  if (waiting != nullptr) return waiting->push_back(node);
  std::vector<TensorNode*> all{node};
  for (waiting = &all; !all.empty();) {
    const TensorNode* next = all.back();
    all.pop_back();
    delete next;
  }
  waiting = nullptr;
}

bool is_worth_folding(const TensorNode& node) {
  if (!can_fold(node.op) || !node.shape.element_count()) return false;
  if (!std::ranges::all_of(node.inputs, [](const TensorPtr& input) { return input->op == TensorOp::constant; }))
    return false;
  if (node.op == TensorOp::reshape || node.op == TensorOp::flatten) return true;
  return (is_reduction(node.op) ? node.input(0) : node).count() <= most_folded_elements;
}

std::optional<Tensor> value_of_shape(const TensorNode& node) {
  Dims sizes;
  for (const i64 axis : node.numbers) {
    if (!node.input(0).shape[axis].is_fixed()) return {};
    sizes.push_back(node.input(0).shape[axis].size());
  }
  if (node.op == TensorOp::extent) return Tensor::of({}, {count_of(sizes)});
  Tensor positions(DType::i64, node.dims());
  for (i64 next = 0; i64& position : positions.values<i64>()) position = next++;
  return positions;
}

using Sizes = std::map<std::string, i64>;

void bind_symbols(const TensorNode& input, const Shape& given, Sizes& sizes) {
  bool fits = input.shape.rank() == given.rank();
  std::string hint;
  for (std::size_t axis = 0; fits && axis < given.rank(); ++axis) {
    const Dim& dim = input.shape[axis];
    fits = !dim.is_fixed() || dim == given[axis];
    if (!dim.is_symbolic()) continue;
    const i64 size = sizes.try_emplace(dim.symbol_name(), given[axis].size()).first->second;
    fits = size == given[axis].size();
    hint = fits ? "" : fmt::format("{} is {} elsewhere", dim.symbol_name(), size);
  }
  if (!fits)
    throw PipelineError(fmt::format("the input {} is {}, but is given {}", quote(input.name), input.shape.to_string(),
                                    given.to_string()),
                        hint);
}

Shape with_sizes(const Shape& shape, const Sizes& sizes) {
  std::vector<Dim> dims = shape.dims();
  for (Dim& dim : dims) {
    if (!dim.is_symbolic()) continue;
    if (!sizes.contains(dim.symbol_name())) throw PipelineError("no input has the dim " + quote(dim.symbol_name()));
    dim = sizes.at(dim.symbol_name());
  }
  return Shape(std::move(dims));
}

}  // namespace

std::string_view to_string(TensorOp op) {
  constexpr std::string_view names[] = {
      "input",       "constant", "positions",    "extent",  "add",     "subtract", "multiply",  "divide",
      "remainder",   "pow",      "minimum",      "maximum", "equal",   "less",     "at_most",   "and",
      "or",          "not",      "where",        "negate",  "abs",     "relu",     "floor",     "ceil",
      "round",       "sqrt",     "exp",          "log",     "sin",     "cos",      "tan",       "atan",
      "erf",         "tanh",     "sigmoid",      "cast",    "reshape", "flatten",  "transpose", "slice",
      "broadcast",   "concat",   "take",         "sum",     "product", "max",      "min",       "matmul",
      "convolution", "max_pool", "average_pool", "trees",   "custom"};
  static_assert(std::size(names) == static_cast<std::size_t>(TensorOp::custom) + 1);
  return names[static_cast<std::size_t>(op)];
}

i64 checked_axis(i64 axis, std::size_t rank) {
  const auto count = static_cast<i64>(rank);
  if (axis < -count || axis >= count) throw PipelineError(fmt::format("there is no axis {} among {} dims", axis, rank));
  return axis < 0 ? axis + count : axis;
}

TensorPtr make_constant(Tensor value) {
  return make_node(
      {.op = TensorOp::constant, .dtype = value.dtype(), .shape = value.shape(), .value = std::move(value)});
}

TensorPtr make_node(TensorNode node) {
  try {
    infer_type(node);
  } catch (const PipelineError& error) {
    const std::string_view op = node.custom ? node.custom->name : to_string(node.op);
    throw PipelineError(fmt::format("{}: {}", op, error.message()), error.hint());
  }
  const bool keeps_elements = node.op == TensorOp::reshape || node.op == TensorOp::expand || node.op == TensorOp::cast;
  if (keeps_elements && node.shape.element_count() && node.shape == node.input(0).shape &&
      node.dtype == node.input(0).dtype)
    return node.inputs[0];
  if (node.op == TensorOp::positions || node.op == TensorOp::extent) {
    if (std::optional<Tensor> known = value_of_shape(node)) return make_constant(*known);
  }
  if (is_worth_folding(node)) {
    std::vector<Tensor> operands;
    operands.reserve(node.inputs.size());
    for (const TensorPtr& input : node.inputs) operands.push_back(input->value);
    return make_constant(fold(node, operands));
  }
  return {new TensorNode(std::move(node)), destroy};
}

std::vector<TensorPtr> TensorGraph::nodes() const {
  std::vector<TensorPtr> ordered;
  std::unordered_set<const TensorNode*> seen;
  std::vector<std::pair<TensorPtr, std::size_t>> path;
  const auto enter = [&](const TensorPtr& node) {
    if (seen.insert(node.get()).second) path.emplace_back(node, 0);
  };
  for (const Output& output : outputs) {
    for (enter(output.value); !path.empty();) {
      auto& [node, entered] = path.back();
      if (entered < node->inputs.size()) {
        enter(node->inputs[entered++]);
      } else {
        ordered.push_back(std::move(node));
        path.pop_back();
      }
    }
  }
  return ordered;
}

std::unordered_map<const TensorNode*, std::vector<const TensorNode*>> readers_in(const TensorGraph& graph) {
  std::unordered_map<const TensorNode*, std::vector<const TensorNode*>> readers;
  for (const TensorPtr& node : graph.nodes()) {
    for (const TensorPtr& input : node->inputs) readers[input.get()].push_back(node.get());
  }
  for (const TensorGraph::Output& output : graph.outputs) readers[output.value.get()].push_back(nullptr);
  return readers;
}

TensorGraph with_input_shapes(const TensorGraph& graph, std::span<const Shape> shapes) {
  TensorGraph fixed{{}, graph.outputs};
  Sizes sizes;
  std::unordered_map<const TensorNode*, TensorPtr> replaced;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    TensorNode input = *graph.inputs[i];
    bind_symbols(input, shapes[i], sizes);
    input.shape = shapes[i];
    replaced[graph.inputs[i].get()] = fixed.inputs.emplace_back(make_node(std::move(input)));
  }
  for (const TensorPtr& node : graph.nodes()) {
    if (replaced.contains(node.get())) continue;
    TensorNode copy = *node;
    for (TensorPtr& input : copy.inputs) input = replaced.at(input.get());
    copy.target = with_sizes(copy.target, sizes);
    replaced[node.get()] = make_node(std::move(copy));
  }
  for (TensorGraph::Output& output : fixed.outputs) output.value = replaced.at(output.value.get());
  return fixed;
}

}  // namespace graphynx
