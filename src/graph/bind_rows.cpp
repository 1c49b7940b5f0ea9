#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

// The steps that pick, order and repeat rows.
namespace graphynx {

ExprPtr StepBinder::as_condition(const ExprPtr& condition) {
  require(condition, [](const DType& type) { return type == DType::boolean; }, "a bool condition");
  return convert(condition, DType::boolean);
}

void StepBinder::bind(const FilterStep& step) {
  pending_.emplace();
  Filter filter{as_condition(bind_expression(parse_expression(step.condition), *this))};
  add_node(flow_, std::move(filter));
}

void StepBinder::bind(const SortStep& step) {
  Project project;
  Sort sort;
  for (const std::string& text : step.keys) {
    const SortItem item = parse_sort_item(with_name_quoted(text));
    for (const NamedValue& key : expand(item.key)) {
      require_key(key);
      const ColumnId column = column_for(key.name, as_sort_key(key.value, *this), project);
      sort.keys.push_back({reference({key.name, column}), item.descending, item.nulls_first});
    }
  }
  if (sort.keys.empty()) throw PipelineError("it has nothing to sort by", "list at least one column");
  add_helper(flow_, std::move(project));
  add_node(flow_, std::move(sort));
}

void StepBinder::bind(const LimitStep& step) { add_node(flow_, Slice{step.offset, step.rows}); }

void StepBinder::bind(const SampleStep& step) {
  const auto& [fraction, rows, seed] = step.options;
  if (fraction.has_value() == rows.has_value()) throw PipelineError("it needs one of `fraction` and `rows`");
  if (fraction && !(*fraction >= 0 && *fraction <= 1)) throw PipelineError("`fraction` must be from 0 to 1");
  add_node(flow_, Slice{0, rows, fraction, seed});
}

void StepBinder::bind(const ExplodeStep& step) {
  const ExprPtr list = column(step.column);
  if (list->type != DType::list)
    throw PipelineError(describe_typed(*list) + " is not a list", "make one of text with `string_split`");
  const std::string name = flow_.columns.find(step.column)->name;
  const ColumnId element = new_column(name, TensorType::column(list->type.element()));
  flow_.columns.add_or_replace(name, element);
  add_node(flow_, Explode{list, element, step.keeps_empty});
}

// An aggregate that keeps one row's values, and its origin too, so that the row can still be a bad one.
void StepBinder::bind(const DistinctStep& step) {
  Aggregate groups;
  std::map<ColumnId, ColumnId> as_keys;
  for (const std::string& item : step.by.empty() ? std::vector<std::string>{"*"} : step.by) {
    for (NamedValue& key : expand(parse_select_item(with_name_quoted(item)))) {
      if (key.value->width == 1) {
        require_key(key);
        key.value = as_group_key(key.value, *this);
      }
      for (u32 i = 0; i < key.value->width; ++i)
        groups.keys.push_back({new_column(key.name, TensorType::column(key.value->type)),
                               key.value->width == 1 ? key.value : make_element(*key.value, i)});
      // As a key, -0.0 would become 0.0.
      if (key.value->is_whole_column() && key.value->width == 1 && !key.value->type.is_float())
        as_keys[key.value->column] = groups.keys.back().column;
    }
  }
  const auto pick = [&](const ExprPtr& value, Reduction reduction) {
    groups.measures.push_back(
        {new_column(to_string(*value), TensorType::column(value->type)), value, reduction, false});
    return groups.measures.back().column;
  };
  const Reduction which = step.keep == Keep::first ? Reduction::first : Reduction::last;
  ColumnList kept;
  std::vector<Pack> tensors;
  for (const ColumnList::Entry& entry : flow_.columns.entries()) {
    const ExprPtr value = reference(entry);
    if (value->width == 1) {
      kept.add(entry.name, as_keys.contains(entry.column) ? as_keys[entry.column] : pick(value, which));
      guesses_.track_copy(kept.entries().back().column, entry.column);
      continue;
    }
    Pack& tensor = tensors.emplace_back(
        Pack{.column = new_column(entry.name, graph_.columns[entry.column].type), .parts = {}, .passes_nulls = true});
    for (u32 i = 0; i < value->width; ++i)
      tensor.parts.push_back({graph_.reference(pick(make_element(*value, i), which))});
    kept.add(entry.name, tensor.column);
  }
  const ColumnId origin = pick(graph_.reference(graph_.nodes[flow_.node].origin), which);
  const ColumnId position = pick(make_literal(DType::u64, Scalar{}), Reduction::last_position);

  flow_.columns = std::move(kept);
  add_node(flow_, std::move(groups));
  start_origin();
  add_node(flow_, Project{}, Role::helper);
  graph_.nodes.back().origin = origin;
  for (Pack& tensor : tensors) add_node(flow_, std::move(tensor), Role::helper);
  if (step.keep == Keep::last) add_node(flow_, Sort{{{graph_.reference(position), false, false}}}, Role::helper);
}

}  // namespace graphynx
