#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "formats/csv/slow_path.hpp"
#include "jobs/graph_state.hpp"
#include "jobs/planning.hpp"
#include "plan/passes.hpp"
#include "runtime/executor.hpp"

namespace graphynx {
namespace {

// Whether a run could start over without anyone noticing.
bool can_restart(const TypedGraph& graph) {
  return std::ranges::none_of(graph.nodes, [](const Node& node) {
    return (node.as<Write>() != nullptr && !node.as<Write>()->table && OutputFile::is_direct(node.as<Write>()->path)) ||
           (node.as<Read>() != nullptr && !node.as<Read>()->source->can_reread());
  });
}

// The same for a run that finds a guessed type wrong. It may print its rows, if it does so only after its last read.
bool can_restart_after_a_guess(const PhysicalPlan& plan) {
  const std::vector<Node>& nodes = plan.graph.nodes;
  bool has_printed = false;
  bool opens_a_pipe = false;
  for (const Phase& phase : plan.phases) {
    for_each_target(phase, [&](const Port::Target& target) {
      const Write* write = is_write(target) ? nodes[target.index].as<Write>() : nullptr;
      if (write != nullptr && !write->table && OutputFile::is_direct(write->path))
        (write->path == "-" ? has_printed : opens_a_pipe) = true;
    });
    const Read* read = nodes[phase.entry.node].as<Read>();
    if (read == nullptr) continue;
    if (!read->source->can_reread() || (has_printed && !read->source->is_settled)) return false;
    opens_a_pipe = opens_a_pipe || (!read->source->rejects.empty() && OutputFile::is_direct(read->source->rejects));
  }
  return !opens_a_pipe;
}

// Results do not depend on either, so a run that lacks room on its device starts over with less in flight.
Report execute_in_room(const PhysicalPlan& plan, RunOptions options, const Tables& inputs) {
  constexpr std::size_t least_batch_bytes = std::size_t{16} << 10;
  for (std::string shortage;;) {
    try {
      Report report = execute(plan, options, inputs);
      if (!shortage.empty())
        report.notes.push_back(fmt::format("{}; so the run started over with --batch-bytes {} --threads {}", shortage,
                                           options.batch_bytes, options.threads));
      return report;
    } catch (const DeviceFull& error) {
      std::size_t bytes = options.batch_bytes;
      for (const auto& [name, device] : plan.devices.devices) {
        device->trim();
        if (options.batch_bytes == 0) bytes = std::max(bytes, device->batch_bytes());
      }
      if (!can_restart(plan.graph) || (bytes <= least_batch_bytes && options.threads == 1)) throw;
      shortage = error.message();
      options.batch_bytes = std::min(bytes, std::max(bytes / 4, least_batch_bytes));
      options.threads = (thread_count(options) + 1) / 2;
    }
  }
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
    const bool restarts = can_restart_after_a_guess(*physical);
    if (must_scan(physical->graph, restarts)) return execute_in_room(*plan_with_settled_types(), options, inputs);
    if (!restarts) return execute(*physical, options, inputs);
    try {
      return execute_in_room(*physical, options, inputs);
    } catch (const csv::TypeGuessFailed&) {
      const std::unique_ptr<const PhysicalPlan> settled = plan_with_settled_types();
      Report report = execute_in_room(*settled, options, inputs);
      for (std::string& note : changed_types(graph->bound.graph, settled->graph))
        report.notes.push_back(std::move(note));
      return report;
    }
  }
};

Plan::Plan(const Graph& graph, RunOptions options) {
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

Graph Graph::settled(const RunOptions& options) const {
  TypedGraph used = state_->bound.graph;
  prune_columns(used);
  if (!must_scan(used, false)) return *this;
  return Graph(detail::with_settled_types(state_->script, thread_count(options), options.stop));
}

Report run(const Graph& graph, RunOptions options) { return Plan(graph, std::move(options)).run(); }

}  // namespace graphynx
