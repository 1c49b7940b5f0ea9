#include "graph/binder.hpp"

#include "graph/step_binder.hpp"

namespace graphynx {
namespace {

BoundGraph bind_once(const Script& script, GuessedTypes& guesses) {
  std::vector<std::size_t> readers(script.steps.size());
  for (const Step& step : script.steps) {
    for (const std::size_t input : step.inputs) ++readers[input];
  }
  for (const auto& [name, end] : script.flows) ++readers[end];

  BoundGraph bound;
  bound.graph.pipeline_files = script.pipeline_files;
  std::vector<BoundFlow> flows(script.steps.size());
  for (std::size_t index = 0; index < script.steps.size(); ++index) {
    const Step& step = script.steps[index];
    // The last reader takes the list of columns over, so that it can change it without a copy.
    std::vector<BoundFlow> inputs;
    inputs.reserve(step.inputs.size());
    for (const std::size_t input : step.inputs)
      inputs.push_back(--readers[input] == 0 ? std::move(flows[input]) : flows[input]);
    in_step(step.label,
            [&] { flows[index] = StepBinder(bound.graph, guesses, step, index, std::move(inputs)).bind(); });
  }
  for (const auto& [name, end] : script.flows) {
    Schema& schema = bound.schemas[name];
    for (const auto& entry : flows[end].columns.entries())
      schema.push_back({entry.name, bound.graph.columns[entry.column].type});
  }
  return bound;
}

}  // namespace

BoundGraph bind_script(const Script& script) {
  // A column changes its type at most three times: to text, to values, and back to text for good, so this ends.
  for (GuessedTypes guesses;;) {
    try {
      return bind_once(script, guesses);
    } catch (const TypeChanged&) {
      guesses.forget_columns();
    }
  }
}

}  // namespace graphynx
