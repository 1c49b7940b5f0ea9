#include "graph/nodes.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"
#include "expr/lowering.hpp"

namespace graphynx {
namespace {

template <class AnyNode, class Visit>
void visit_expressions(AnyNode& node, const Visit& visit) {
  const auto each = [&](auto& list, auto member) {
    for (auto& entry : list) visit(std::invoke(member, entry));
  };
  auto* operation = &node.operation;
  if (auto* project = std::get_if<Project>(operation)) each(project->definitions, &Definition::value);
  if (auto* filter = std::get_if<Filter>(operation)) visit(filter->condition);
  if (auto* join = std::get_if<Join>(operation)) each(join->left_keys, std::identity());
  if (auto* aggregate = std::get_if<Aggregate>(operation)) {
    each(aggregate->keys, &Definition::value);
    each(aggregate->measures, &Aggregate::Measure::value);
    for (auto& measure : aggregate->measures) {
      if (measure.second) visit(measure.second);
    }
  }
  if (auto* sort = std::get_if<Sort>(operation)) each(sort->keys, &Sort::Key::column);
  if (auto* expect = std::get_if<Expect>(operation)) each(expect->rules, &Expect::Rule::condition);
  if (auto* explode = std::get_if<Explode>(operation)) visit(explode->list);
  if (auto* window = std::get_if<Window>(operation)) {
    each(window->keys, &Sort::Key::column);
    each(window->functions, &Window::Function::value);
  }
  if (auto* quantiles = std::get_if<Quantiles>(operation)) {
    each(quantiles->keys, &Definition::value);
    visit(quantiles->value);
  }
  if (auto* pack = std::get_if<Pack>(operation)) {
    each(pack->parts, &Pack::Feature::value);
    if (pack->is_unmatched) visit(pack->is_unmatched);
  }
  if (auto* model = std::get_if<Model>(operation)) each(model->inputs, std::identity());
  if (auto* kernel = std::get_if<UserKernel>(operation)) each(kernel->inputs, std::identity());
  if (auto* write = std::get_if<Write>(operation)) {
    each(write->columns, std::identity());
    each(write->partition_keys, std::identity());
  }
}

}  // namespace

ExprPtr TypedGraph::reference(ColumnId column) const {
  const ColumnInfo& info = columns[column];
  return make_column(column, info.name, info.type.dtype, info.type.row_width());
}

void for_each_expression(Node& node, const std::function<void(ExprPtr&)>& visit) { visit_expressions(node, visit); }

void for_each_expression(const Node& node, const std::function<void(const ExprPtr&)>& visit) {
  visit_expressions(node, visit);
}

std::vector<ColumnId> defined_columns(const Node& node) {
  std::vector<ColumnId> columns;
  const auto add = [&](const auto& list) {
    for (const auto& entry : list) columns.push_back(entry.column);
  };
  if (const auto* read = node.as<Read>()) add(read->fields);
  if (const auto* input = node.as<Input>()) add(input->fields);
  if (const auto* project = node.as<Project>()) add(project->definitions);
  if (const auto* join = node.as<Join>()) add(join->payload);
  if (const auto* aggregate = node.as<Aggregate>()) {
    add(aggregate->keys);
    add(aggregate->measures);
  }
  if (const auto* explode = node.as<Explode>()) columns.push_back(explode->column);
  if (const auto* concat = node.as<Concat>()) columns = concat->columns;
  if (const auto* window = node.as<Window>()) add(window->functions);
  if (const auto* quantiles = node.as<Quantiles>()) {
    add(quantiles->keys);
    add(quantiles->measures);
  }
  if (const auto* pack = node.as<Pack>()) columns.push_back(pack->column);
  if (const auto* model = node.as<Model>()) add(model->outputs);
  if (const auto* kernel = node.as<UserKernel>()) add(kernel->outputs);
  return columns;
}

std::vector<ColumnId> right_side_columns(const Join& join) {
  std::vector<ColumnId> columns = join.right_keys;
  for (const Join::Payload& each : join.payload) columns.push_back(each.right);
  return columns;
}

bool can_fault(const Node& node) {
  const auto* pack = node.as<Pack>();
  bool faults = node.as<Model>() != nullptr || node.as<Expect>() != nullptr ||
                (pack != nullptr && !pack->nulls_as_nan && !pack->passes_nulls);
  for_each_expression(node, [&](const ExprPtr& expr) {
    faults = faults || (expr->form == Expr::Form::call && facts_of(*expr).can_fault);
  });
  return faults;
}

Schema schema_of(const Write& write) {
  Schema fields;
  fields.reserve(write.columns.size());
  for (const ExprPtr& column : write.columns)
    fields.push_back({column->name, column->width == 1
                                        ? TensorType::column(column->type)
                                        : TensorType::column(column->type, static_cast<i64>(column->width))});
  return fields;
}

}  // namespace graphynx
