#include "models/onnx/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <unordered_set>

#include "base/errors.hpp"
#include "models/onnx/call.hpp"
#include "models/onnx/input_uses.hpp"
#include "models/onnx/output_names.hpp"

namespace graphynx {
namespace onnx {
namespace {

// A later one may have changed what an operator means.
constexpr i64 newest_opset = 27;

using Names = std::unordered_set<std::string_view>;

const Operators& operators() {
  static const Operators all = [] {
    Operators made;
    for (const auto add : {add_elementwise_operators, add_shape_operators, add_layer_operators, add_ml_operators})
      add(made);
    return made;
  }();
  return all;
}

bool gives_any(const Node& node, const Names& names) {
  return std::ranges::any_of(node.outputs, [&](const std::string& name) { return names.contains(name); });
}

// ONNX lists nodes after their inputs, so one sweep from the end finds all that the outputs need.
Names needed_names(const Model& model, Names needed) {
  for (const Node& node : model.nodes | std::views::reverse) {
    if (gives_any(node, needed)) needed.insert(node.inputs.begin(), node.inputs.end());
    needed.erase("");
  }
  return needed;
}

Named lower(Call& call) {
  const std::string& op = call.node().op;
  if (operators().contains(op)) return operators().at(op)(call);
  if (!find_custom_op(op)) throw PipelineError("the graph has no such operation");
  return nn::custom(op, call.all_inputs());
}

void add_node(const Node& node, const Names& needed, Scope& scope) {
  try {
    Call call(node, scope);
    call.give(0, lower(call));
    call.refuse_what_was_not_read();
    for (std::size_t index = 0; index < node.outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (!needed.contains(name)) continue;
      if (!call.extras().contains(index))
        throw PipelineError(fmt::format("its output {} is not supported", quote(name)));
      if (!scope.values.emplace(name, call.extras().at(index)).second)
        throw PipelineError(fmt::format("its output {} is already defined", quote(name)));
    }
  } catch (const PipelineError& error) {
    throw PipelineError(fmt::format("node {} ({}): {}", quote(node.name.empty() ? node.outputs.front() : node.name),
                                    node.op, error.message()),
                        error.hint());
  }
}

// The scores of the model's one classifier, unless an output has that name.
const Node* source_of_margin(const Model& model) {
  const auto classifies = [](const Node& node) {
    return node.op.ends_with("Classifier") && operators().contains(node.op) && !node.outputs.empty();
  };
  const bool is_offered = std::ranges::count_if(model.nodes, classifies) == 1 &&
                          std::ranges::count(model.outputs, "margin", &Port::name) == 0;
  return is_offered ? &*std::ranges::find_if(model.nodes, classifies) : nullptr;
}

TensorGraph trace(const Model& model, std::span<const Shape> shapes, const std::vector<std::string>& wanted) {
  if (model.opset > newest_opset)
    throw PipelineError(fmt::format("its opset, {}, is newer than {}", model.opset, newest_opset));
  Scope scope{model.opset};
  for (const Literal& initializer : model.initializers) scope.initializers[initializer.name] = &initializer;
  TensorGraph graph;
  for (const Port& input : model.inputs) {
    const std::optional<DType> type = dtype_numbered(input.type);
    if (!type || *type == DType::text)
      throw PipelineError(fmt::format("its input {} is {}", quote(input.name), name_of_type(input.type)));
    graph.inputs.push_back(scope.values.emplace(input.name, nn::input(input.name, *type, shapes[graph.inputs.size()]))
                               .first->second.value.node());
  }
  const Node* classifier = source_of_margin(model);
  Names ends(wanted.begin(), wanted.end());
  if (classifier != nullptr && ends.erase("margin") != 0)
    ends.insert(classifier->outputs.begin(), classifier->outputs.end());
  const Names needed = needed_names(model, ends);
  for (const Node& node : model.nodes) {
    if (gives_any(node, needed)) add_node(node, needed, scope);
  }
  for (const std::string& name : wanted) {
    if (name == "margin" && classifier != nullptr && scope.margin) scope.values.insert_or_assign(name, *scope.margin);
    if (scope.initializers.contains(name)) scope.values.emplace(name, Value(scope.initializers.at(name)->tensor()));
    if (!scope.values.contains(name)) throw PipelineError(fmt::format("no node gives the output {}", quote(name)));
    graph.outputs.push_back({name, scope.values.at(name).value.node(), scope.values.at(name).labels});
  }
  return graph;
}

void add_declared_types(const Model& model, LoadedModel& loaded) {
  for (const auto& [name, type, shape] : model.outputs) {
    std::vector<Dim> dims = shape.value_or(Shape()).dims();
    if (dims.empty() || !dtype_numbered(type) ||
        !std::all_of(dims.begin() + 1, dims.end(), std::mem_fn(&Dim::is_fixed)))
      continue;
    dims[0] = Dim::rows();
    loaded.declared_types[name] = {*dtype_numbered(type), Shape(std::move(dims))};
  }
  for (const Node& node : model.nodes) {
    if (node.op != "ai.onnx.ml.ZipMap" || node.attributes.empty() || node.outputs.empty()) continue;
    const auto* numbers = std::get_if<std::vector<i64>>(&node.attributes[0].value);
    const auto* texts = std::get_if<std::vector<std::string>>(&node.attributes[0].value);
    loaded.declared_types[node.outputs[0]] = TensorType::column(
        DType::f32, numbers != nullptr ? std::ssize(*numbers) : (texts != nullptr ? std::ssize(*texts) : 0));
  }
}

// Any other gives NaN for scores, and its first class for a label. What is in a subgraph or a function is not known.
bool may_deal_with_nan(const Node& node) {
  constexpr std::string_view known[] = {
      "IsNaN", "Equal", "Where", "If", "Loop", "Scan", "ai.onnx.ml.Imputer", "ai.onnx.ml.LabelEncoder"};
  const bool is_standard = node.op.find('.') == std::string::npos || node.op.starts_with("ai.onnx.ml.");
  return !is_standard || node.op.starts_with("ai.onnx.ml.TreeEnsemble") || std::ranges::count(known, node.op) != 0;
}

// ONNX has no place for them, so they are a JSON list in the metadata.
std::vector<std::string> feature_names_of(const Model& model) {
  if (!model.metadata.contains("feature_names")) return {};
  const std::string& text = model.metadata.at("feature_names");
  const nlohmann::json list = nlohmann::json::parse(text, nullptr, false);
  const bool is_list = list.is_array() && std::ranges::all_of(list, &nlohmann::json::is_string);
  return is_list ? list.get<std::vector<std::string>>() : std::vector<std::string>();
}

}  // namespace
}  // namespace onnx

LoadedModel import_onnx(std::string_view bytes, const std::filesystem::path& path) {
  const auto model = std::make_shared<onnx::Model>(onnx::parse_model(bytes, path));
  // Older exporters list the weights among the inputs too.
  onnx::Names weights;
  for (const onnx::Literal& initializer : model->initializers) weights.insert(initializer.name);
  std::erase_if(model->inputs, [&](const onnx::Port& input) { return weights.contains(input.name); });

  LoadedModel loaded{
      .files = model->files, .feature_names = onnx::feature_names_of(*model), .own_runtime = ModelRuntime::onnxruntime};
  for (const onnx::Port& input : model->inputs)
    loaded.inputs.push_back({input.name, onnx::dtype_numbered(input.type), input.shape});
  for (const onnx::Port& output : model->outputs) loaded.outputs.push_back(output.name);
  loaded.takes_missing_values = std::ranges::any_of(model->nodes, onnx::may_deal_with_nan);
  loaded.has_hidden_lookups = model->has_hidden_lookups;
  onnx::describe_input_uses(*model, loaded.inputs);
  onnx::add_usual_names(*model, loaded);
  // It comes last, since only the native runtime has it.
  if (onnx::source_of_margin(*model) != nullptr) loaded.aliases.push_back({"margin", "margin", 1});
  onnx::add_declared_types(*model, loaded);
  loaded.trace = [model](std::span<const Shape> shapes, const std::vector<std::string>& wanted) {
    return onnx::trace(*model, shapes, wanted);
  };
  return loaded;
}

}  // namespace graphynx
