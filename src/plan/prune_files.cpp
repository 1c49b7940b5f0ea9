#include <fmt/format.h>

#include <algorithm>

#include "columns/cells.hpp"
#include "expr/lowering.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

// Null unless the column has one value in all the file.
ExprPtr constant_in(const Read& read, const SourceFile& file, ColumnId id) {
  const auto field = std::ranges::find(read.fields, id, &Read::Field::column);
  if (field == read.fields.end() || file.layout->positions[field->position] != CsvLayout::absent) return nullptr;
  const SourceColumn& column = read.source->columns[field->position];
  const auto found = std::ranges::find(file.folder_values, field->position, &std::pair<u32, std::string>::first);
  if (found == file.folder_values.end()) return make_literal(column.type, {});
  const std::string& text = found->second;
  if (const auto& nulls = file.layout->dialect.nulls; nulls && std::ranges::count(*nulls, text) != 0) return nullptr;
  if (column.type == DType::text) return make_literal(column.type, Scalar{0, text});
  const std::optional<u64> word =
      parse_cell(column.type, text, column.strictness, read.source->style_of(file, field->position));
  return word ? make_literal(column.type, Scalar{*word}) : nullptr;
}

bool can_be_true(const ExprPtr& condition) {
  if (condition->form == Expr::Form::call && condition->function->name == "and")
    return std::ranges::all_of(condition->arguments, can_be_true);
  const ExprPtr constant = facts_of(*condition).constant;
  return !constant || (constant->value && constant->value->word != 0);
}

}  // namespace

void prune_files(TypedGraph& graph) {
  const std::vector<std::vector<NodeId>> readers = readers_of(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    auto* read = std::get_if<Read>(&graph.nodes[id].operation);
    if (read == nullptr || read->source->files.size() < 2) continue;
    const std::vector<ExprPtr> conditions = conditions_after(graph, readers, id);
    auto source = std::make_shared<Source>(*read->source);
    const std::size_t pruned = std::erase_if(source->files, [&](const SourceFile& file) {
      const auto fill_in = [&](const ExprPtr& expr) {
        const ExprPtr constant = expr->is_whole_column() ? constant_in(*read, file, expr->column) : nullptr;
        return constant ? constant : expr;
      };
      return !std::ranges::all_of(conditions,
                                  [&](const ExprPtr& condition) { return can_be_true(rewrite(condition, fill_in)); });
    });
    if (pruned == 0) continue;
    // A read needs a file, and the filter drops its rows.
    if (source->files.empty()) source->files = {read->source->files[0]};
    graph.nodes[id].remark = fmt::format("filters rule out {} of {} files", pruned, read->source->files.size());
    source->remarks.push_back(graph.nodes[id].label.name + ": " + graph.nodes[id].remark);
    read->source = std::move(source);
  }
}

}  // namespace graphynx
