#include "plan/stage.hpp"

#include "base/errors.hpp"
#include "columns/vector.hpp"

namespace graphynx {
namespace {

std::vector<ColumnRef> refs_of(const TypedGraph& graph, const std::vector<ColumnId>& columns) {
  std::vector<ColumnRef> refs;
  refs.reserve(columns.size());
  for (const ColumnId column : columns)
    refs.push_back({column, {graph.columns[column].name, graph.columns[column].type}});
  return refs;
}

}  // namespace

Table empty_table(const TypedGraph& graph, const std::vector<ColumnId>& columns) {
  Table table;
  table.columns.reserve(columns.size());
  for (const ColumnId column : columns) {
    const TensorType& type = graph.columns[column].type;
    table.columns.emplace_back(type.dtype, type.row_width());
  }
  return table;
}

Table Stage::empty_table(const std::vector<ColumnId>& columns) const { return graphynx::empty_table(*graph, columns); }

std::vector<ColumnId> ids_of(const std::vector<ExprPtr>& references) {
  std::vector<ColumnId> columns;
  columns.reserve(references.size());
  for (const ExprPtr& column : references) columns.push_back(column->column);
  return columns;
}

DType ExpressionView::dtype() const { return expr_->type; }

std::optional<u32> ExpressionView::column() const {
  return expr_->form == Expr::Form::column ? std::optional(expr_->column) : std::nullopt;
}

std::optional<u32> ExpressionView::element() const { return expr_->element; }

std::optional<Column> ExpressionView::literal() const {
  if (expr_->form != Expr::Form::literal) return {};
  Column column(expr_->type);
  append_value(column, expr_->value);
  return column;
}

std::string_view ExpressionView::function() const { return expr_->function != nullptr ? expr_->function->name : ""; }

std::vector<ExpressionView> ExpressionView::arguments() const {
  std::vector<ExpressionView> views;
  views.reserve(expr_->arguments.size());
  for (const ExprPtr& argument : expr_->arguments) views.emplace_back(*argument);
  return views;
}

std::optional<u32> StepView::input() const {
  const Node& node = graph_->nodes[id_];
  return node.inputs.empty() ? std::nullopt : std::optional(node.inputs[0]);
}

std::string StepView::name() const { return graph_->nodes[id_].label.name; }

std::string_view StepView::operation() const { return graph_->nodes[id_].kind_name(); }

std::vector<ColumnRef> StepView::columns() const { return refs_of(*graph_, defined_columns(graph_->nodes[id_])); }

std::vector<ExpressionView> StepView::expressions() const {
  std::vector<ExpressionView> views;
  for_each_expression(graph_->nodes[id_], [&](const ExprPtr& expr) { views.emplace_back(*expr); });
  return views;
}

std::vector<ColumnRef> StageView::inputs() const { return refs_of(*stage_->graph, stage_->inputs); }

std::vector<StepView> StageView::steps() const {
  std::vector<StepView> views;
  views.reserve(stage_->nodes.size());
  for (const NodeId node : stage_->nodes) views.emplace_back(*stage_->graph, node);
  return views;
}

std::vector<StageView::Output> StageView::outputs() const {
  std::vector<Output> views;
  views.reserve(stage_->outputs.size());
  for (const Stage::Output& output : stage_->outputs)
    views.push_back({output.node, refs_of(*stage_->graph, output.columns)});
  return views;
}

u32 StageView::origin_column() const {
  const Node& root = stage_->node(stage_->nodes[0]);
  return root.inputs.empty() ? root.origin : stage_->node(root.inputs[0]).origin;
}

void Results::emit_chunk(std::size_t output, Chunk&& rows) { emit(output, to_table(std::move(rows))); }

void Device::sort(std::span<u64> /*keys*/, Results& /*results*/) {
  broken_invariant("a back end took a sort, but cannot sort keys");
}

std::span<char> Worker::staging(std::size_t /*bytes*/) {
  broken_invariant("a back end took a read, but has no staging memory");
}

}  // namespace graphynx
