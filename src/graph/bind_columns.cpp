#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/errors.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

// The steps that pick, name and compute columns.
namespace graphynx {

void StepBinder::bind(const FromStep& /*step*/) {
  add_node(flow_, Project{}, step_.label.kind == "from" ? Role::main : Role::helper);
}

void StepBinder::bind(const SelectStep& step) {
  pending_.emplace();
  ColumnList selected;
  for (const std::string& item : step.items) {
    for (const NamedValue& each : expand(parse_select_item(with_name_quoted(item))))
      selected.add(each.name, column_for(each.name, each.value, *pending_));
  }
  if (selected.entries().empty()) throw PipelineError("it selects no columns", "list at least one");
  flow_.columns = std::move(selected);
  add_node(flow_, std::move(*pending_));
}

void StepBinder::bind(const DropStep& step) {
  std::unordered_set<std::string> dropped;
  for (const ColumnList::Entry& entry : listed_columns(step.columns)) dropped.insert(entry.name);
  ColumnList kept;
  for (const ColumnList::Entry& entry : flow_.columns.entries()) {
    if (!dropped.contains(entry.name)) kept.add(entry.name, entry.column);
  }
  if (kept.entries().empty()) throw PipelineError("it drops every column", "keep at least one");
  flow_.columns = std::move(kept);
  add_node(flow_, Project{});
}

void StepBinder::bind(const RenameStep& step) {
  std::map<std::string, std::string> new_names;
  for (const auto& [old_name, new_name] : step.names) {
    flow_.columns.at(old_name);
    if (!new_names.try_emplace(flow_.columns.find(old_name)->name, new_name).second)
      throw PipelineError("it renames " + quote(old_name) + " twice");
  }
  ColumnList renamed;
  for (const ColumnList::Entry& entry : flow_.columns.entries())
    renamed.add(new_names.contains(entry.name) ? new_names[entry.name] : entry.name, entry.column);
  flow_.columns = std::move(renamed);
  add_node(flow_, Project{});
}

void StepBinder::add_definitions(const NamedList& columns) {
  pending_.emplace();
  for (const auto& [pattern, text] : columns) {
    // What one template makes does not see itself.
    std::vector<ColumnList::Entry> made;
    for (const auto& [name, syntax] : expand_template(pattern, text)) {
      const ExprPtr value = bind_expression(syntax, *this);
      made.push_back({name, column_for(name, value, *pending_)});
    }
    for (const auto& [name, column] : made) flow_.columns.add_or_replace(name, column);
  }
}

void StepBinder::bind(const DeriveStep& step) {
  add_definitions(step.columns);
  add_node(flow_, std::move(*pending_));
}

}  // namespace graphynx
