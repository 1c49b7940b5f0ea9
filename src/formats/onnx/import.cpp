#include "formats/onnx/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <ranges>
#include <unordered_set>

#include "core/errors.hpp"
#include "core/utf8.hpp"
#include "formats/onnx/operators.hpp"

namespace graphynx {
namespace onnx {
namespace {

// Until this one, broadcasting had other rules.
constexpr std::int64_t oldest_opset = 7;

using Names = std::unordered_set<std::string_view>;

std::string read_bytes(const std::filesystem::path& path) {
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  if (failure) throw PipelineError("cannot open the model: " + failure.message(), "check the model's `path`");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw PipelineError("cannot read the model", "check the file's permissions");
  }
  return bytes;
}

bool gives_any(const Node& node, const Names& names) {
  return std::ranges::any_of(node.outputs, [&](std::string_view name) { return names.contains(name); });
}

// ONNX lists nodes after their inputs, so one sweep from the end finds all that the outputs need.
Names needed_names(const Model& model) {
  Names needed;
  for (const Port& output : model.outputs) needed.insert(output.name);
  for (const Node& node : model.nodes | std::views::reverse) {
    if (gives_any(node, needed)) needed.insert(node.inputs.begin(), node.inputs.end());
    needed.erase("");
  }
  return needed;
}

void add_input(const Port& input, Scope& scope) {
  const auto refusal = [&](const std::string& what, const std::string& hint) {
    return PipelineError(fmt::format("the input {} {}", quote(input.name), what), hint);
  };
  if (input.type != ElementType::f32)
    throw refusal("is " + to_string(input.type), "export the model with float32 inputs");
  if (input.dims.empty()) throw refusal("has no dims", "declare its shape, with the batch first");
  const std::optional<std::int64_t> batch = input.dims.front();
  if (batch.value_or(1) != 1) {
    throw refusal(fmt::format("takes exactly {} rows", batch.value_or(1)), "export the model with a dynamic first dim");
  }
  scope.batch_of_one = scope.batch_of_one || batch.has_value();
  std::vector<Dim> dims{Dim::rows()};
  for (const auto& size : input.dims | std::views::drop(1)) dims.push_back(size ? Dim(*size) : Dim::dynamic());
  const TensorId id = scope.graph.input(std::string(input.name), Shape(std::move(dims)));
  scope.values.emplace(input.name, Term(scope.graph, id));
}

void add_node(const Node& node, const Names& needed, Scope& scope) {
  try {
    Value result = lower(node, scope);
    for (const std::string_view extra : node.outputs | std::views::drop(1)) {
      if (needed.contains(extra)) throw PipelineError(fmt::format("its output {} is not supported", quote(extra)));
    }
    if (!scope.values.emplace(node.outputs.front(), std::move(result)).second) {
      throw PipelineError(fmt::format("its output {} is already defined", quote(node.outputs.front())));
    }
  } catch (const PipelineError& error) {
    const std::string_view name = node.name.empty() ? node.outputs.front() : node.name;
    throw PipelineError(fmt::format("node {} ({}): {}", quote(name), repair_utf8(node.op), error.message()),
                        error.hint());
  }
}

void add_output(const Port& output, Scope& scope) {
  const auto found = scope.values.find(output.name);
  if (found == scope.values.end()) throw PipelineError(fmt::format("no node gives the output {}", quote(output.name)));
  const auto* term = std::get_if<Term>(&found->second);
  if (term == nullptr || term->values()) {
    throw PipelineError(fmt::format("the output {} does not depend on any input", quote(output.name)),
                        "take it out of the model's outputs");
  }
  scope.graph.output(std::string(output.name), term->id());
}

// Folding leaves its operands behind, such as the weights as they were before a transpose.
TensorGraph without_leftovers(const TensorGraph& graph) {
  std::vector<bool> used(graph.nodes().size());
  for (const auto& [name, id] : graph.outputs()) used[id] = true;
  for (auto id = static_cast<TensorId>(used.size()); id-- > 0;) {
    for (const TensorId input : graph[id].inputs) used[input] = used[input] || used[id];
  }

  TensorGraph kept;
  std::vector<TensorId> new_id(used.size());
  for (const auto& [name, id] : graph.inputs()) new_id[id] = kept.input(name, graph[id].shape);
  for (TensorId id = 0; id < used.size(); ++id) {
    const TensorNode& node = graph[id];
    if (!used[id] || node.op == TensorOp::input) continue;
    std::vector<TensorId> inputs = node.inputs;
    for (TensorId& input : inputs) input = new_id[input];
    switch (node.op) {
      case TensorOp::constant: new_id[id] = kept.constant(node.shape, *node.values); break;
      case TensorOp::reshape: new_id[id] = kept.reshape(inputs.front(), node.shape); break;
      default: new_id[id] = kept.apply(node.op, std::move(inputs));
    }
  }
  for (const auto& [name, id] : graph.outputs()) kept.output(name, new_id[id]);
  return kept;
}

TensorGraph import_model(Model model) {
  const std::int64_t opset = model.opset.value_or(oldest_opset);
  if (opset < oldest_opset) {
    throw PipelineError(fmt::format("opset {} is too old", opset),
                        fmt::format("bring the model to opset {} or later with onnx.version_converter", oldest_opset));
  }
  Scope scope;
  scope.opset = opset;
  Names weights;
  for (Literal& initializer : model.initializers) {
    const std::string_view name = initializer.name;
    weights.insert(name);
    scope.values.emplace(name, std::move(initializer));
  }
  // Older exporters list the weights among the inputs too.
  for (const Port& input : model.inputs) {
    if (!weights.contains(input.name)) add_input(input, scope);
  }
  const Names needed = needed_names(model);
  for (const Node& node : model.nodes) {
    if (gives_any(node, needed)) add_node(node, needed, scope);
  }
  for (const Port& output : model.outputs) add_output(output, scope);
  return without_leftovers(scope.graph);
}

}  // namespace
}  // namespace onnx

TensorGraph import_onnx(const std::filesystem::path& path) {
  try {
    const std::string bytes = onnx::read_bytes(path);
    return onnx::import_model(onnx::parse_model(bytes));
  } catch (const PipelineError& error) {
    throw PipelineError(fmt::format("{}: {}", path.string(), error.message()), error.hint());
  }
}

}  // namespace graphynx
