#include "graph/nodes.hpp"

#include <fmt/format.h>

#include "core/strings.hpp"
#include "expr/lowering.hpp"
#include "graph/tensor_graph.hpp"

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
  }
  if (auto* sort = std::get_if<Sort>(operation)) each(sort->keys, &Sort::Key::column);
  if (auto* pack = std::get_if<Pack>(operation)) each(pack->parts, &Pack::Part::value);
  if (auto* model = std::get_if<Model>(operation)) each(model->inputs, std::identity());
  if (auto* kernel = std::get_if<UserKernel>(operation)) each(kernel->inputs, std::identity());
  if (auto* write = std::get_if<Write>(operation)) {
    each(write->columns, std::identity());
    each(write->partition_keys, std::identity());
  }
}

template <class List, class Spell>
std::string list_of(const List& list, const Spell& spell) {
  std::vector<std::string> parts;
  parts.reserve(list.size());
  for (const auto& entry : list) parts.push_back(spell(entry));
  return parts.empty() ? "no columns" : join(parts, ", ");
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
  if (const auto* pack = node.as<Pack>()) columns.push_back(pack->column);
  if (const auto* model = node.as<Model>()) add(model->outputs);
  if (const auto* kernel = node.as<UserKernel>()) add(kernel->outputs);
  return columns;
}

bool can_fault(const Node& node) {
  const auto* pack = node.as<Pack>();
  bool faults = node.as<Model>() != nullptr || (pack != nullptr && !pack->nulls_as_nan);
  for_each_expression(node, [&](const ExprPtr& expr) {
    faults = faults || (expr->form == Expr::Form::call && facts_of(*expr).can_fault);
  });
  return faults;
}

std::vector<std::string> describe_work(const TypedGraph& graph, const Node& node) {
  using Lines = std::vector<std::string>;
  const auto typed = [&](const auto& entry) {
    return graph.columns[entry.column].name + ": " + graph.columns[entry.column].type.to_string();
  };
  const auto spell = [](const ExprPtr& expr) { return to_string(*expr); };
  const auto read_lines = [&](const Read& read) {
    const Source& source = *read.source;
    const std::size_t others = source.files.size() - 1;
    return Lines{
        fmt::format("{}{}, {} of {} columns", source.files[0].name(),
                    others == 0 ? "" : fmt::format(" and {} more", others), read.fields.size(), source.columns.size()),
        list_of(read.fields, typed)};
  };
  const auto project_lines = [&](const Project& project) {
    Lines lines;
    for (const Definition& each : project.definitions) lines.push_back(typed(each) + " = " + spell(each.value));
    return lines;
  };
  const auto join_lines = [&](const Join& join) {
    return Lines{fmt::format("{} with {} on {}", join.how == JoinKind::left ? "left" : "inner",
                             graph.nodes[node.inputs[1]].label.name, list_of(join.left_keys, spell)),
                 "adds " + list_of(join.payload, typed)};
  };
  const auto aggregate_lines = [&](const Aggregate& aggregate) {
    Lines lines{"by " + list_of(aggregate.keys, typed)};
    for (const Aggregate::Measure& each : aggregate.measures) lines.push_back(typed(each));
    return lines;
  };
  const auto sort_lines = [&](const Sort& sort) {
    return Lines{"by " + list_of(sort.keys, [&](const Sort::Key& key) {
                   return spell(key.column) + (key.descending ? " desc" : "");
                 })};
  };
  const auto model_lines = [&](const Model& model) {
    std::vector<std::string> ops;
    for (const TensorNode& each : model.graph->nodes()) {
      if (each.op != TensorOp::input && each.op != TensorOp::constant) ops.emplace_back(to_string(each.op));
    }
    return Lines{fmt::format("{} of {}", model.path.string(), list_of(model.inputs, spell)),
                 "imported as " + join(ops, ", "), "adds " + list_of(model.outputs, typed)};
  };
  const auto kernel_lines = [&](const UserKernel& kernel) {
    std::vector<std::string> versions;
    versions.reserve(kernel.step.versions.size() + 1);
    for (const KernelStep::Version& version : kernel.step.versions) versions.push_back(version.path.string());
    if (kernel.step.function) versions.emplace_back("a C++ function");
    return Lines{fmt::format("{} on {}", join(versions, " or "), list_of(kernel.inputs, spell)),
                 "adds " + list_of(kernel.outputs, typed)};
  };
  return std::visit(
      Overloaded{read_lines, project_lines, join_lines, aggregate_lines, sort_lines, model_lines, kernel_lines,
                 [&](const Input& input) { return Lines{input.name, list_of(input.fields, typed)}; },
                 [&](const Filter& filter) { return Lines{spell(filter.condition)}; },
                 [&](const Pack& pack) { return Lines{typed(pack)}; },
                 [&](const Write& write) {
                   return Lines{write.table.value_or(write.path.string()), join(write.header, ", ")};
                 }},
      node.operation);
}

}  // namespace graphynx
