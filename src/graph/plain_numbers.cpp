#include "graph/plain_numbers.hpp"

#include "base/names.hpp"
#include "expr/cell_functions.hpp"

namespace graphynx {

void apply_plain_numbers(TypedGraph& graph) {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    auto* read = std::get_if<Read>(&graph.nodes[id].operation);
    if (read == nullptr || !read->source->options.fitted_spelling) continue;
    const auto source = std::make_shared<Source>(*read->source);
    const NameIndex listed(source->options.fitted_spelling->plain_numbers);
    std::vector<std::string> names;
    for (SourceColumn& column : source->columns) {
      if (!listed.find(column.name)) continue;
      names.push_back(column.name);
      // With this strictness, every device leaves a code to the careful reader.
      if (column.is_fixed && column.type.is_integer()) column.strictness = TypeStrictness::guessed;
    }
    read->source = source;
    drop_null_words_after(graph, id, names);
  }
}

void drop_null_words_after(TypedGraph& graph, NodeId source, const std::vector<std::string>& columns) {
  Node& first = graph.nodes[source];
  auto* read = std::get_if<Read>(&first.operation);
  const NameIndex listed(columns);
  Project project;
  for (Read::Field& field : read != nullptr ? read->fields : std::get<Input>(first.operation).fields) {
    const ColumnInfo info = graph.columns[field.column];
    if (info.type.dtype != DType::text || !listed.find_exactly(info.name)) continue;
    const auto cells = static_cast<ColumnId>(graph.columns.size());
    graph.columns.push_back(info);
    project.definitions.push_back({std::exchange(field.column, cells), without_null_words(graph.reference(cells))});
  }
  if (project.definitions.empty()) return;
  Node helper{std::move(project), {source}, first.label, true, first.step};
  helper.origin = first.origin;
  helper.device = first.device;
  for (Node& node : graph.nodes) {
    for (NodeId& input : node.inputs) input += input >= source ? 1 : 0;
  }
  graph.nodes.insert(graph.nodes.begin() + source + 1, std::move(helper));
}

}  // namespace graphynx
