#include <fmt/format.h>

#include "graph/source_statistics.hpp"
#include "plan/passes.hpp"

namespace graphynx {

void prune_files(TypedGraph& graph) {
  const std::vector<std::vector<NodeId>> readers = readers_of(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    auto* read = std::get_if<Read>(&graph.nodes[id].operation);
    if (read == nullptr || read->source->files.size() < 2) continue;
    const std::vector<ExprPtr> conditions = conditions_after(graph, readers, id);
    auto source = std::make_shared<Source>(*read->source);
    const std::size_t pruned = std::erase_if(
        source->files, [&](const SourceFile& file) { return !may_hold_in_file(conditions, *read, file); });
    if (pruned == 0) continue;
    // A read needs a file, and the filter drops its rows.
    if (source->files.empty()) source->files = {read->source->files[0]};
    graph.nodes[id].remark = fmt::format("filters rule out {} of {} files", pruned, read->source->files.size());
    source->remarks.push_back(graph.nodes[id].label.name + ": " + graph.nodes[id].remark);
    read->source = std::move(source);
  }
}

}  // namespace graphynx
