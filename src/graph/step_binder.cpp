#include "graph/step_binder.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/strings.hpp"
#include "expr/typing.hpp"

namespace graphynx {

StepBinder::StepBinder(TypedGraph& graph, GuessedTypes& guesses, const Step& step, std::size_t index,
                       std::vector<BoundFlow> inputs)
    : graph_(graph), guesses_(guesses), step_(step), index_(index) {
  inputs.resize(2);
  flow_ = std::move(inputs[0]);
  right_ = std::move(inputs[1]);
}

BoundFlow StepBinder::bind() && {
  std::visit([&](const auto& action) { this->bind(action); }, step_.action);
  return std::move(flow_);
}

ExprPtr StepBinder::reference(const ColumnList::Entry& entry) const {
  const TensorType& type = graph_.columns[entry.column].type;
  return make_column(entry.column, entry.name, type.dtype, type.row_width());
}

ExprPtr StepBinder::column(const std::string& name) { return reference({name, flow_.columns.at(name)}); }

ExprPtr StepBinder::intercept(const Syntax& syntax) {
  if (syntax.form != Syntax::Form::call || find_aggregate(syntax.text) == nullptr) return nullptr;
  throw PipelineError(fmt::format("`{}` is an aggregate, and cannot stand here", syntax.text),
                      "aggregates go in the `values` of an aggregate step, and do not nest; "
                      "`least` and `greatest` compare values within a row");
}

void StepBinder::observe(Arguments arguments, const Acceptance& accepts, bool orders) {
  guesses_.observe(arguments, accepts, orders);
}

void StepBinder::require(const ExprPtr& value, bool (*accepts)(const DType&), std::string_view what) {
  require_scalar(*value);
  const Arguments arguments(&value, 1);
  const Acceptance acceptance = [&](Arguments given) { return accepts(given[0]->type); };
  observe(arguments, acceptance, false);
  if (accepts(value->type) || is_null_literal(*value)) return;
  throw PipelineError(fmt::format("expected {}, but got {}", what, describe_typed(*value)),
                      conversion_hint(arguments, acceptance));
}

std::vector<StepBinder::NamedValue> StepBinder::expand(const SelectItem& item) {
  if (item.expression) return {{item.name, bind_expression(*item.expression, *this), *item.expression}};
  std::vector<NamedValue> values;
  for (const ColumnList::Entry& entry : flow_.columns.matching(item)) {
    values.push_back({entry.name, reference(entry), {Syntax::Form::name, entry.name}});
  }
  return values;
}

// An item that is exactly a column's name is that column, so that `Order ID` and `2024` need no quotes of their own.
std::string StepBinder::with_name_quoted(const std::string& item) const {
  for (const std::string_view suffix : {"", " asc", " desc"}) {
    const std::string name = item.substr(0, item.size() - suffix.size());
    if (!to_lower(item).ends_with(suffix) ||
        !(flow_.columns.contains(name) || (name.find(' ') != std::string::npos && flow_.columns.find(name) != nullptr)))
      continue;
    return quoted_name(name) + std::string(suffix);
  }
  return item;
}

void StepBinder::require_key(const NamedValue& key) {
  require_scalar(*key.value);
  if (key.value->form != Expr::Form::literal || key.name != key.syntax.text) return;
  throw PipelineError(fmt::format("the key {} is a constant", key.name),
                      "give a column by its name, not by its position");
}

ColumnId StepBinder::new_column(std::string name, TensorType type) {
  graph_.columns.push_back({std::move(name), std::move(type)});
  return static_cast<ColumnId>(graph_.columns.size() - 1);
}

ColumnId StepBinder::column_for(const std::string& name, const ExprPtr& value, Project& project) {
  if (value->is_whole_column()) return value->column;
  project.definitions.push_back({new_column(name, TensorType::column(value->type)), value});
  return project.definitions.back().column;
}

void StepBinder::add_node(BoundFlow& flow, Node::Operation operation, bool is_helper) {
  Node node{std::move(operation), {}, step_.label, is_helper, index_};
  node.device = step_.device;
  if (node.as<Read>() == nullptr && node.as<Input>() == nullptr) {
    node.inputs = {flow.node};
    node.origin = graph_.nodes[flow.node].origin;
  }
  flow.node = static_cast<NodeId>(graph_.nodes.size());
  graph_.nodes.push_back(std::move(node));
}

void StepBinder::add_helper(BoundFlow& flow, Project project) {
  if (!project.definitions.empty()) add_node(flow, std::move(project), true);
}

void StepBinder::start_origin() { graph_.nodes.back().origin = new_column("(origin)", TensorType::column(DType::u64)); }

void StepBinder::bind(const ReadStep& step) {
  const std::shared_ptr<Source> source = guesses_.source_for(index_, *step.source);
  Read read{source, {}};
  for (u32 position = 0; position < source->columns.size(); ++position) {
    const SourceColumn& field = source->columns[position];
    const ColumnId column = new_column(field.name, field.column_type());
    guesses_.track(column, *source, position);
    flow_.columns.add(field.name, column);
    read.fields.push_back({position, column});
  }
  add_node(flow_, std::move(read));
  start_origin();
}

void StepBinder::bind(const InputStep& step) {
  if (step.schema.empty()) throw PipelineError("its schema has no columns");
  Input input{step.name, step.schema, {}};
  for (const auto& [name, type, nullable] : step.schema) {
    if (type.shape.rank() == 0 || type.shape[0] != Dim::rows() || type.row_width() == 0)
      throw PipelineError(fmt::format("{} is {}, which is no column", quote(name), type.to_string()),
                          "use `TensorType::column`");
    if (type.dtype == DType::custom || (type.dtype.is_variable() && type.row_width() != 1) ||
        type.layout != Layout::row_major)
      throw PipelineError(fmt::format("{} cannot be {}", quote(name), type.to_string()));
    input.fields.push_back({static_cast<u32>(input.fields.size()), new_column(name, type)});
    flow_.columns.add(name, input.fields.back().column);
  }
  add_node(flow_, std::move(input));
  start_origin();
}

void StepBinder::bind(const FromStep& /*step*/) { add_node(flow_, Project{}, step_.label.kind != "from"); }

void StepBinder::bind(const SelectStep& step) {
  Project project;
  ColumnList selected;
  for (const std::string& item : step.items) {
    for (const NamedValue& each : expand(parse_select_item(with_name_quoted(item))))
      selected.add(each.name, column_for(each.name, each.value, project));
  }
  if (selected.entries().empty()) throw PipelineError("it selects no columns", "list at least one");
  flow_.columns = std::move(selected);
  add_node(flow_, std::move(project));
}

void StepBinder::bind(const DeriveStep& step) {
  Project project;
  for (const auto& [name, text] : step.columns) {
    flow_.columns.add_or_replace(name, column_for(name, bind_expression(parse_expression(text), *this), project));
  }
  add_node(flow_, std::move(project));
}

void StepBinder::bind(const FilterStep& step) {
  const ExprPtr condition = bind_expression(parse_expression(step.condition), *this);
  require(condition, [](const DType& type) { return type == DType::boolean; }, "a bool condition");
  add_node(flow_, Filter{convert(condition, DType::boolean)});
}

void StepBinder::bind(const SortStep& step) {
  Project project;
  Sort sort;
  for (const std::string& text : step.keys) {
    const SortItem item = parse_sort_item(with_name_quoted(text));
    for (const NamedValue& key : expand(item.key)) {
      require_key(key);
      require_order(*key.value);
      sort.keys.push_back(
          {reference({key.name, column_for(key.name, key.value, project)}), item.descending, item.nulls_first});
    }
  }
  if (sort.keys.empty()) throw PipelineError("it has nothing to sort by", "list at least one column");
  add_helper(flow_, std::move(project));
  add_node(flow_, std::move(sort));
}

void StepBinder::bind(const WriteStep& step) {
  Write write{step.path, step.options, {}, {}, {}, step.table};
  ColumnList keys;
  for (const std::string& name : step.options.partition_by) {
    require_scalar(*column(name));
    const ColumnList::Entry& key = *flow_.columns.find(name);
    keys.add(key.name, key.column);
    write.partition_keys.push_back(reference(key));
  }
  if (keys.entries().size() == flow_.columns.entries().size())
    throw PipelineError("`partition_by` leaves no column for the files");
  for (const ColumnList::Entry& entry : flow_.columns.entries()) {
    if (keys.contains(entry.name)) continue;
    const std::size_t width = write.columns.emplace_back(reference(entry))->width;
    const DType& type = write.columns.back()->type;
    if (step.options.format == FileFormat::npy && !is_machine_number(type) && !type.is_temporal())
      throw PipelineError(
          fmt::format("the column {} is {}, which is not written to .npy", quote(entry.name), type.name()),
          "cast it or leave it out, or write Parquet");
    for (std::size_t i = 1; i <= width; ++i)
      write.header.push_back(width == 1 ? entry.name : fmt::format("{}_{}", entry.name, i));
  }
  ColumnList distinct;
  for (const std::string& name : write.header) distinct.add(name, 0);
  // Later steps carry on from the write's input, so a write is always a leaf.
  const NodeId input = flow_.node;
  add_node(flow_, std::move(write));
  flow_.node = input;
}

}  // namespace graphynx
