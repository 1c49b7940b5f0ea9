#include "models/ops/loaded_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/strings.hpp"

namespace graphynx {

LoadedModel model_of(TensorGraph graph, std::string name) {
  LoadedModel model{std::move(name)};
  for (const TensorPtr& input : graph.inputs) model.inputs.push_back({input->name, input->dtype, input->shape});
  for (const TensorGraph::Output& output : graph.outputs) model.outputs.push_back(output.name);
  model.trace = [graph = std::move(graph)](std::span<const Shape> shapes, const std::vector<std::string>& wanted) {
    TensorGraph part{graph.inputs, {}};
    for (const std::string& name : wanted)
      part.outputs.push_back(*std::ranges::find(graph.outputs, name, &TensorGraph::Output::name));
    return with_input_shapes(part, shapes);
  };
  return model;
}

Engine::Engine(std::shared_ptr<const LoadedModel> loaded, ModelOptions given, std::vector<std::string> outputs,
               std::span<const Shape> inputs)
    : model(std::move(loaded)), options(std::move(given)), wanted(std::move(outputs)) {
  if (options.precision != DType::f32 && options.precision != DType::f16 && options.precision != DType::bf16)
    throw PipelineError("a model's precision is f32, f16 or bf16, not " + options.precision.name());
  const bool is_automatic = options.runtime == ModelRuntime::automatic && options.provider.empty();
  if (!is_automatic && options.runtime != ModelRuntime::native) {
    foreign = model->open_in(options.runtime, options);
    return;
  }
  if (!options.provider.empty()) throw PipelineError("the graph's own operations have no `provider`");
  try {
    if (!model->trace) throw PipelineError("it is compiled code");
    graph = trace(inputs);
  } catch (const PipelineError& refusal) {
    const std::string message = model->name + ": " + refusal.message();
    if (!model->own_runtime) throw PipelineError(message, refusal.hint());
    if (!is_automatic) throw PipelineError(message, "with `runtime: auto` it would go to another runtime");
    why_foreign = refusal.message();
    try {
      foreign = model->open_in(*model->own_runtime, options);
    } catch (const PipelineError& error) {
      throw PipelineError(model->trace ? fmt::format("{}; and {}", message, error.message()) : error.message(),
                          error.hint());
    }
  }
}

std::string Engine::describe() const {
  if (foreign)
    return "in " + foreign->runtime_name() + (why_foreign.empty() ? "" : ", because of this: " + why_foreign);
  std::vector<std::pair<std::string_view, std::size_t>> counts;
  for (const TensorPtr& node : graph->nodes()) {
    if (node->inputs.empty() || is_view(node->op)) continue;
    const std::string_view op = node->custom ? node->custom->name : to_string(node->op);
    const auto known = std::ranges::find(counts, op, &std::pair<std::string_view, std::size_t>::first);
    ++(known != counts.end() ? *known : counts.emplace_back(op, 0)).second;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [op, count] : counts)
    parts.push_back(count == 1 ? std::string(op) : fmt::format("{} {}", count, op));
  return "imported as " + (parts.empty() ? "a copy" : join(parts, ", "));
}

}  // namespace graphynx
