#include <fmt/format.h>

#include "graph/source_statistics.hpp"
#include "graph/stored_table.hpp"
#include "plan/passes.hpp"

namespace graphynx {

void prune_row_groups(TypedGraph& graph) {
  const std::vector<std::vector<NodeId>> readers = readers_of(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    Node& node = graph.nodes[id];
    auto* read = std::get_if<Read>(&node.operation);
    if (read == nullptr || !may_skip_groups(*read->source)) continue;
    const std::vector<ExprPtr> conditions = conditions_after(graph, readers, id);
    auto source = std::make_shared<Source>(*read->source);
    std::size_t groups = 0;
    std::size_t pruned = 0;
    for (SourceFile& file : source->files) {
      for (u32 group = 0; group < file.stored->groups.size(); ++group, ++groups) {
        if (!may_hold_in_group(conditions, *read, file, group)) file.skipped_groups.push_back(group);
      }
      pruned += file.skipped_groups.size();
    }
    if (pruned == 0) continue;
    const std::string remark = fmt::format("filters rule out {} of {} row groups", pruned, groups);
    node.remark += (node.remark.empty() ? "" : "; ") + remark;
    source->remarks.push_back(node.label.name + ": " + remark);
    read->source = std::move(source);
  }
}

}  // namespace graphynx
