#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "api/graph_state.hpp"
#include "api/kernel_languages.hpp"
#include "api/registry.hpp"
#include "formats/csv/side_road.hpp"
#include "formats/sources.hpp"
#include "plan/cost.hpp"
#include "runtime/check_paths.hpp"
#include "runtime/executor.hpp"
#include "runtime/run_state.hpp"

namespace graphynx {
namespace {

std::vector<const Read*> reads_of(const TypedGraph& graph) {
  std::vector<const Read*> reads;
  for (const Node& node : graph.nodes) {
    if (const auto* read = node.as<Read>()) reads.push_back(read);
  }
  return reads;
}

void choose_automatically(const TypedGraph& graph, unsigned threads, DeviceSet& set) {
  const Estimate estimate = estimate_time(graph, threads);
  const bool is_worth_it = estimate.gpu_seconds < estimate.host_seconds;
  const std::optional<std::string> gpu = is_worth_it ? first_gpu() : std::nullopt;
  set.preferred = gpu.value_or(set.host);
  set.why_preferred =
      fmt::format("about {:.2f} s on the CPU, and {:.2f} s on a GPU with its start{}", estimate.host_seconds,
                  estimate.gpu_seconds, is_worth_it && !gpu ? ", but there is none" : "");
}

std::unique_ptr<const PhysicalPlan> plan_graph(TypedGraph graph, const RunOptions& options) {
  DeviceSet set{std::string(host_device), {}, {}, {}};
  if (options.device != "auto") set.preferred = full_device_name(options.device);
  for (Node& node : graph.nodes) {
    if (node.device == "auto") node.device.clear();
    if (!node.device.empty()) in_step(node.label, [&] { set.devices[node.device = full_device_name(node.device)]; });
  }
  rewrite_graph(graph, options);
  if (options.device == "auto") choose_automatically(graph, thread_count(options), set);
  for (Node& node : graph.nodes) {
    if (node.as<UserKernel>() == nullptr || !node.device.empty()) continue;
    const std::optional<std::string> wanted = options.device != "auto" ? std::optional(set.preferred) : std::nullopt;
    in_step(node.label, [&] { set.devices[node.device = device_for(node.as<UserKernel>()->step, wanted)]; });
  }
  set.devices.insert({{set.host, nullptr}, {set.preferred, nullptr}});
  for (auto& [name, device] : set.devices) device = open_device(name);
  std::unique_ptr<const PhysicalPlan> plan = make_plan(std::move(graph), std::move(set), options);
  check_paths(plan->graph, options);
  return plan;
}

// A column that can be read in two ways would never misfit. Nor may a run that cannot start over risk a misfit.
bool must_scan(const Read& read, bool can_restart) {
  if (read.source->is_json() && !can_restart) return may_change(*read.source, {});
  return std::ranges::any_of(read.fields, [&](const Read::Field& field) {
    const SourceColumn& column = read.source->columns[field.position];
    return (column.is_ambiguous || !can_restart) && may_change(*read.source, column);
  });
}

// Whether a run could start over without anyone noticing.
bool can_restart(const TypedGraph& graph) {
  return std::ranges::none_of(graph.nodes, [](const Node& node) {
    return (node.as<Write>() != nullptr && !node.as<Write>()->table && OutputFile::is_direct(node.as<Write>()->path)) ||
           (node.as<Read>() != nullptr && !node.as<Read>()->source->can_reread());
  });
}

std::vector<std::string> changed_types(const TypedGraph& before, const TypedGraph& after) {
  std::map<std::size_t, const Source*> sampled;
  for (const Node& node : before.nodes) {
    if (const auto* read = node.as<Read>()) sampled[node.step] = read->source.get();
  }
  std::vector<std::string> notes;
  for (const Node& node : after.nodes) {
    const auto* read = node.as<Read>();
    for (std::size_t i = 0; read != nullptr && i < read->fields.size(); ++i) {
      const SourceColumn& now = read->source->columns[read->fields[i].position];
      const std::vector<SourceColumn>& earlier =
          sampled.contains(node.step) ? sampled.at(node.step)->columns : read->source->columns;
      const auto old = std::ranges::find(earlier, now.name, &SourceColumn::name);
      if (old == earlier.end())
        notes.push_back(fmt::format("{} is in none of the first records of {}, so the run started over", now.name,
                                    read->source->files[0].name()));
      if (old == earlier.end() || old->type == now.type) continue;
      notes.push_back(fmt::format(
          "{0} in {1} looked like {2} at first but is {3}, so the run started over; `types: {{{0}: {3}}}` saves that",
          now.name, read->source->files[0].name(), old->type.name(), now.type.name()));
    }
  }
  return notes;
}

}  // namespace

struct Plan::State {
  std::shared_ptr<const detail::GraphState> graph;
  RunOptions options;
  std::unique_ptr<const PhysicalPlan> physical;

  std::unique_ptr<const PhysicalPlan> plan_with_settled_types() const {
    return plan_graph(detail::with_settled_types(graph->script, thread_count(options), options.stop)->bound.graph,
                      options);
  }

  Report run(const Tables& inputs) const {
    const bool restarts = can_restart(physical->graph);
    if (std::ranges::any_of(reads_of(physical->graph), [&](const Read* read) { return must_scan(*read, restarts); }))
      return execute(*plan_with_settled_types(), options, inputs);
    if (!restarts) return execute(*physical, options, inputs);
    try {
      return execute(*physical, options, inputs);
    } catch (const csv::Misfit&) {
      const std::unique_ptr<const PhysicalPlan> settled = plan_with_settled_types();
      Report report = execute(*settled, options, inputs);
      for (std::string& note : changed_types(graph->bound.graph, settled->graph))
        report.notes.push_back(std::move(note));
      return report;
    }
  }
};

Plan::Plan(const Graph& graph, RunOptions options) {
  if (options.batch_bytes > std::size_t{1} << 30) throw PipelineError("a batch can hold at most 1 GiB");
  if (options.threads > 4096) throw PipelineError("a run can have at most 4096 threads");
  std::unique_ptr<const PhysicalPlan> physical = plan_graph(graph.state()->bound.graph, options);
  state_ = std::make_shared<State>(graph.state(), std::move(options), std::move(physical));
}

Report Plan::run(const Tables& inputs) const {
  const auto start = std::chrono::steady_clock::now();
  Report report = state_->run(inputs);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

std::string Plan::explain(ExplainFormat format) const { return graphynx::explain(*state_->physical, format); }

Report run(const Graph& graph, RunOptions options) { return Plan(graph, std::move(options)).run(); }

}  // namespace graphynx
