#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/names.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

void drop_unwritten_flows(TypedGraph& graph) {
  std::vector<bool> is_needed(graph.nodes.size());
  std::vector<NodeId> kept;
  for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
    if (!is_needed[id] && !graph.nodes[id].is_sink()) continue;
    kept.push_back(id);
    for (const NodeId input : graph.nodes[id].inputs) is_needed[input] = true;
  }
  std::ranges::reverse(kept);
  reorder_nodes(graph, kept);
}

// A definition may be needed only by a later one of the same step.
void trim_definitions(std::vector<Definition>& definitions, const ColumnSet& needed) {
  ColumnSet needed_within;
  const auto is_unused = [&](const Definition& each) {
    return !needed.contains(each.column) && !needed_within.contains(each.column);
  };
  for (const Definition& each : std::views::reverse(definitions)) {
    if (!is_unused(each)) for_each_column(*each.value, [&](const Expr& used) { needed_within.insert(used.column); });
  }
  std::erase_if(definitions, is_unused);
}

void trim_concat(Concat& concat, const ColumnSet& needed) {
  for (auto at = std::ssize(concat.columns); at-- > 0;) {
    if (needed.contains(concat.columns[at])) continue;
    concat.columns.erase(concat.columns.begin() + at);
    for (std::vector<ColumnId>& sources : concat.sources) sources.erase(sources.begin() + at);
  }
}

void trim(Node& node, const ColumnSet& needed) {
  const auto is_unused = [&](const auto& entry) { return !needed.contains(entry.column); };
  Node::Operation* operation = &node.operation;
  if (auto* read = std::get_if<Read>(operation)) {
    std::erase_if(read->fields, [&](const Read::Field& field) {
      const SourceColumn& column = read->source->columns[field.position];
      if (is_unused(field) && !column.is_checked()) return true;
      if (column.refusal.empty()) return false;
      if (column.is_fixed)
        throw PipelineError(node.label.describe() + ": " + column.refusal,
                            "the pipeline was fitted or declared with that column, and uses it");
      throw PipelineError(
          node.label.describe() + ": " + column.refusal,
          fmt::format("leave it out with `select: '* exclude ({})'`, or, if its type varies, declare one in `types`",
                      quoted_name(column.name)));
    });
  } else if (auto* input = std::get_if<Input>(operation)) {
    std::erase_if(input->fields, is_unused);
  } else if (auto* project = std::get_if<Project>(operation)) {
    trim_definitions(project->definitions, needed);
  } else if (auto* join = std::get_if<Join>(operation)) {
    std::erase_if(join->payload, is_unused);
  } else if (auto* aggregate = std::get_if<Aggregate>(operation)) {
    std::erase_if(aggregate->measures, is_unused);
  } else if (auto* window = std::get_if<Window>(operation)) {
    std::erase_if(window->functions, is_unused);
    if (window->functions.empty()) *operation = Project{};
  } else if (auto* concat = std::get_if<Concat>(operation)) {
    trim_concat(*concat, needed);
  } else if (auto* pack = std::get_if<Pack>(operation)) {
    if (is_unused(*pack)) *operation = Project{};
  } else if (auto* model = std::get_if<Model>(operation)) {
    std::erase_if(model->outputs, is_unused);
    if (model->outputs.empty()) *operation = Project{};
  } else if (auto* kernel = std::get_if<UserKernel>(operation)) {
    if (std::ranges::all_of(kernel->outputs, is_unused)) *operation = Project{};
  }
}

}  // namespace

void prune_columns(TypedGraph& graph) {
  drop_unwritten_flows(graph);
  walk_needs(
      graph, [&](NodeId id, const ColumnSet& needed) { trim(graph.nodes[id], needed); },
      [](NodeId, const ColumnSet&) {});
}

}  // namespace graphynx
