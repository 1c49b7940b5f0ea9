#include <algorithm>
#include <cmath>

#include "jobs/graph_state.hpp"
#include "jobs/verify/trial.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

using verification::Trial;

std::vector<std::string> steps_on_one_device(const Report& first, const Report& second) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(first.steps.size(), second.steps.size()); ++i) {
    const StepReport& step = first.steps[i];
    const bool only_moves_rows = step.kind == "write" || step.kind == "output" || step.kind == "from";
    if (step.device == second.steps[i].device && !only_moves_rows) names.push_back(step.name);
  }
  return names;
}

// Its own columns that are used, or else only the rows that it lets through.
Trial::Tap tap_after(const TypedGraph& graph, NodeId id) {
  Trial::Tap tap{id, {}};
  for (const ColumnId column : defined_columns(graph.nodes[id])) {
    if (column != graph.nodes[id].origin) tap.columns.push_back(graph.reference(column));
  }
  return tap;
}

}  // namespace

Verification verify(const Graph& graph, const VerifyOptions& options, const RunOptions& run_options,
                    const Tables& inputs) {
  if (!(options.tolerance >= 0) || std::isinf(options.tolerance))
    throw PipelineError("a tolerance is a number from 0 up");
  TypedGraph used = graph.settled(run_options).state()->bound.graph;
  prune_columns(used);
  std::vector<Trial::Tap> outputs;
  std::vector<std::string> writers;
  for (const Node& node : used.nodes) {
    if (node.as<Read>() != nullptr && !node.as<Read>()->source->can_reread())
      throw PipelineError(node.label.describe() + ": each device must read the input, so that cannot be a pipe",
                          "save it to a file first");
    const Write* write = node.as<Write>();
    if (write == nullptr) continue;
    std::vector<ExprPtr>& columns = outputs.emplace_back(node.inputs[0], write->columns).columns;
    columns.insert(columns.end(), write->partition_keys.begin(), write->partition_keys.end());
    writers.push_back(node.label.name);
  }

  const Trial whole(used, outputs, options, run_options, inputs);
  Verification result{{},
                      whole.report(0).rows_read,
                      whole.report(0).rows_rejected,
                      whole.divergence_in_bad_rows(),
                      steps_on_one_device(whole.report(0), whole.report(1))};
  if (whole.has_failed()) return result;
  for (std::size_t tap = 0; tap < outputs.size(); ++tap) {
    for (std::size_t i = 0; i < outputs[tap].columns.size(); ++i) {
      const ExprPtr& column = outputs[tap].columns[i];
      result.columns.push_back({writers[tap], column->name, used.columns[column->column].type,
                                whole.comparison(tap).rows_compared, whole.comparison(tap).largest[i]});
    }
    if (result.divergence) continue;
    result.divergence = whole.divergence_at(tap);
    if (result.divergence) result.divergence->step = used.nodes[outputs[tap].node].label.describe();
  }
  // To see a step's rows, it must be fused less. If that hides the difference, the output's own stands.
  for (NodeId id = 0; result.divergence && id < used.nodes.size(); ++id) {
    const Node& node = used.nodes[id];
    if (node.as<Write>() != nullptr || (node.as<Project>() != nullptr && node.as<Project>()->definitions.empty()))
      continue;
    std::optional<Divergence> found = Trial(used, {tap_after(used, id)}, options, run_options, inputs).divergence_at(0);
    if (!found) continue;
    found->step = node.label.describe();
    result.divergence = std::move(found);
    break;
  }
  return result;
}

}  // namespace graphynx
