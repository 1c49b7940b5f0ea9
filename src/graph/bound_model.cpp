#include "graph/bound_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/errors.hpp"
#include "expr/primitives.hpp"
#include "graph/foreign_trial.hpp"
#include "models/ops/fold.hpp"
#include "models/ops/forest.hpp"
#include "models/ops/rows.hpp"

namespace graphynx {
namespace {

// An odd count, which a model's other dims are unlikely to be a multiple of.
constexpr i64 trial_rows = 7;

// A fused row is in the memory of one GPU thread, and each element that moves on its own is an instruction.
constexpr i64 most_fused_elements = 16'384;
constexpr i64 most_fused_instructions = 1'024;
constexpr i64 most_fused_weights = 1 << 20;
constexpr i64 most_fused_choices = 256;

constexpr f64 multiply_adds_per_split = 20;

// Roughly. Empty if a row cannot compute it.
std::optional<i64> instructions_for(const TensorNode& node, const std::function<bool(const TensorNode&)>& varies) {
  if (node.count() == 0) return {};
  if (node.op == TensorOp::matmul) {
    if (varies(node.input(1)) || node.input(1).shape.rank() != 2 || kind_of(node.dtype) != Kind::f32) return {};
    return 64 * node.count() / node.input(1).shape[1].size();
  }
  if (node.op == TensorOp::gather && varies(node.input(1))) {
    const i64 choices = node.input(0).shape[node.numbers[0]].size() * node.count();
    return node.numbers[1] == 0 && choices <= most_fused_choices ? std::optional(choices) : std::nullopt;
  }
  if (node.op == TensorOp::forest) return node.count() == node.forest->outputs ? std::optional<i64>(1) : std::nullopt;
  if (node.op > TensorOp::smallest) return {};
  const auto is_aligned = [&](const TensorPtr& input) {
    return !varies(*input) || input->count() == 1 || input->count() == node.count();
  };
  if (is_elementwise(node.op) && std::ranges::all_of(node.inputs, is_aligned)) return 1;
  if (node.op == TensorOp::input || node.op == TensorOp::reshape || node.op == TensorOp::flatten) return 0;
  if (is_reduction(node.op)) return node.count() == 1 ? 1 : node.input(0).count();
  const std::vector<i64> sources =
      is_view(node.op) || node.op == TensorOp::concat ? sources_of(node) : std::vector<i64>();
  return !sources.empty() &&
                 std::ranges::adjacent_find(sources, [](i64 a, i64 b) { return b != a + 1; }) == sources.end()
             ? 1
             : node.count();
}

bool can_fuse(const TensorGraph& graph) {
  // Trees run in no other way.
  const i64 allowance = has_trees(graph) ? 64 : 1;
  std::unordered_set<const TensorNode*> varying;
  const auto varies = [&](const TensorNode& node) { return varying.contains(&node); };
  i64 elements = 0;
  i64 instructions = 0;
  i64 weights = 0;
  for (const TensorPtr& node : graph.nodes()) {
    if (node->op != TensorOp::input &&
        std::ranges::none_of(node->inputs, [&](const TensorPtr& input) { return varies(*input); })) {
      weights += node->op == TensorOp::constant ? node->count() : 0;
      if (node->op != TensorOp::constant && !can_fold(node->op)) return false;
      continue;
    }
    varying.insert(node.get());
    elements += node->count();
    if (elements > allowance * most_fused_elements) return false;
    const std::optional<i64> own = instructions_for(*node, varies);
    if (!own) return false;
    instructions += *own;
  }
  return instructions <= allowance * most_fused_instructions && weights <= allowance * most_fused_weights;
}

f64 multiply_adds_in(const TensorGraph& graph) {
  f64 total = 0;
  for (const TensorPtr& node : graph.nodes()) {
    i64 each = 0;
    if (node->op == TensorOp::matmul) each = node->input(0).dims().back();
    if (node->op == TensorOp::convolution) each = node->input(1).count() / node->shape[1].size();
    total += static_cast<f64>(each) * static_cast<f64>(node->count());
    if (node->forest)
      total += multiply_adds_per_split * static_cast<f64>(node->forest->splits_per_row * node->shape[0].size());
  }
  return total;
}

}  // namespace

TensorType output_column_type(const DType& dtype, const Dims& given, i64 rows, const std::string& name) {
  const Dims dims = with_row_dim(given, rows);
  if (dims.empty() || dims[0] != rows)
    throw PipelineError(fmt::format("the model's output {} is {} for {} rows, so it is no column", quote(name),
                                    shape_of(dims).to_string(), rows),
                        "leave it out of `outputs`, or if the model was made for one row at a time, give `batch: 1`");
  std::vector<Dim> rest(dims.begin(), dims.end());
  rest[0] = Dim::rows();
  return {dtype, Shape(std::move(rest))};
}

void refuse_mixed_rows(const LoadedModel& model, const std::string& evidence) {
  throw PipelineError(fmt::format("{}: {}, so a score would depend on how the input is cut", model.name, evidence),
                      "`batch: 1` gives it each row on its own");
}

bool has_trees(const TensorGraph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const TensorPtr& node) { return node->op == TensorOp::forest; });
}

Dims dims_for(const TensorType& column, i64 rows) {
  std::vector<Dim> dims = column.shape.dims();
  dims.at(0) = rows;
  return dims_of(Shape(std::move(dims)));
}

Dims with_row_dim(Dims output, i64 rows) {
  if (rows == 1 && (output.empty() || output[0] != 1)) output.insert(output.begin(), 1);
  return output;
}

std::vector<Tensor> wanted_among(std::vector<NamedTensor> given, const std::vector<std::string>& wanted) {
  std::vector<std::string> names(given.size());
  std::ranges::transform(given, names.begin(), &NamedTensor::name);
  std::vector<Tensor> picked;
  for (const std::string& name : wanted.empty() ? names : wanted) {
    const auto found = std::ranges::find(given, name, &NamedTensor::name);
    if (found == given.end())
      throw PipelineError("the model has no output " + quote(name), suggest(name, names, "model's outputs"));
    picked.push_back(found->value);
  }
  return picked;
}

BoundModel::BoundModel(const std::shared_ptr<const LoadedModel>& model, const ModelOptions& options,
                       std::vector<std::string> wanted, std::vector<TensorType> input_types)
    : inputs(std::move(input_types)) {
  if (options.batch != 0) fixed_rows = std::min<u64>(options.batch, INT32_MAX);
  for (const LoadedModel::Input& input : model->inputs) {
    if (input.shape && input.shape->rank() > 0 && (*input.shape)[0].is_fixed()) fixed_rows = (*input.shape)[0].size();
  }
  if (fixed_rows == 0) throw PipelineError("the model takes no rows");
  const auto shapes_for = [&](i64 rows) {
    std::vector<Shape> shapes;
    shapes.reserve(inputs.size());
    for (const TensorType& input : inputs) shapes.push_back(shape_of(dims_for(input, rows)));
    return shapes;
  };
  const i64 rows = fixed_rows.value_or(trial_rows);
  const auto made = std::make_shared<Engine>(model, options, std::move(wanted), shapes_for(rows));
  engine = made;

  if (made->foreign) {
    outputs = outputs_of_foreign(*made, inputs, fixed_rows.value_or(2));
    return;
  }

  if (const std::optional<std::string> why = rows > 1 ? what_mixes_rows(*made->graph) : std::nullopt)
    refuse_mixed_rows(*model, *why);
  for (const auto& [name, value, labels] : made->graph->outputs)
    outputs.push_back({output_column_type(value->dtype, value->dims(), rows, name), labels});
  multiply_adds = multiply_adds_in(*made->graph) / static_cast<f64>(rows);

  const bool must_fuse = has_trees(*made->graph);
  const bool may_fuse = must_fuse || (options.precision == DType::f32 && multiply_adds <= 16 * most_fused_weights);
  if (may_fuse && (must_fuse || fixed_rows.value_or(1) == 1)) {
    TensorGraph one = rows == 1 ? *made->graph : made->trace(shapes_for(1));
    if (can_fuse(one)) fused = std::move(one);
  }
  if (must_fuse && !fused) {
    if (!model->own_runtime || options.runtime == ModelRuntime::native)
      throw PipelineError(model->name + ": what surrounds its trees is too large to fuse");
    ModelOptions elsewhere = options;
    elsewhere.runtime = *model->own_runtime;
    *this = BoundModel(model, elsewhere, made->wanted, inputs);
  }
}

}  // namespace graphynx
