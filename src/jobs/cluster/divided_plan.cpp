#include "jobs/cluster/divided_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobs/graph_state.hpp"
#include "jobs/planning.hpp"
#include "plan/limited_flows.hpp"
#include "plan/passes.hpp"

namespace graphynx::cluster {
namespace {

// Only one process that reads in order can know where a limit is full, so such a job has no parts.
void keep_limited_reads_whole(TypedGraph& graph) {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].varies && !limited_flow_from(graph, id)) return;
  }
  for (Node& node : graph.nodes) node.varies = false;
}

}  // namespace

DividedPlan::DividedPlan(const Graph& graph, const std::vector<std::size_t>& divided, RunOptions options,
                         std::size_t parts, std::optional<PartFolders> folders)
    : options_(std::move(options)), folders_(std::move(folders)) {
  const std::vector<Step>& steps = graph.state()->script.steps;
  const auto is_divided = [&](std::size_t step) { return std::ranges::count(divided, steps[step].written_at) != 0; };
  plan_ = plan_graph(graph.state()->bound.graph, options_, [&](TypedGraph& rewritten) {
    for (Node& node : rewritten.nodes) {
      node.varies = node.as<Read>() != nullptr &&
                    (is_divided(node.step) ||
                     std::ranges::any_of(node.twins, [&](const auto& twin) { return is_divided(twin.first); }));
    }
    keep_limited_reads_whole(rewritten);
    spread_variation(rewritten);
    division_.emplace(rewritten);
  });
  portions_ = division_->portions(plan_->graph, parts);
  for (NodeId id = 0; id < plan_->graph.nodes.size(); ++id) {
    if (stays_in_parts(id)) PartFolders::check(*plan_->graph.nodes[id].as<Write>());
  }
}

u64 DividedPlan::fingerprint() const {
  std::string facts = version();
  for (const ColumnInfo& column : graph().columns) facts += column.type.to_string();
  for (const Node& node : graph().nodes) {
    facts += fmt::format(" {} {}", node.operation.index(), node.label.name);
    if (node.as<Read>() == nullptr) continue;
    for (const SourceFile& file : node.as<Read>()->source->files)
      facts += fmt::format(" {} {}", file.path.filename().string(), file.stored_bytes);
  }
  return std::hash<std::string>()(facts);
}

}  // namespace graphynx::cluster
