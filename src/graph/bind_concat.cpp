#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

// Puts the rows of flows one after another.
namespace graphynx {

namespace {

using Entry = ColumnList::Entry;

// For each column of the result, its entry in each input, or null.
std::vector<std::pair<std::string, std::vector<const Entry*>>> match_columns(const std::vector<BoundFlow>& inputs) {
  std::vector<std::pair<std::string, std::vector<const Entry*>>> columns;
  std::vector<std::string> names;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const NameIndex known(names);
    for (const Entry& entry : inputs[input].columns.entries()) {
      std::optional<std::size_t> place = known.find(entry.name);
      if (!place || inputs[input].columns.find(names[*place]) != &entry) {
        place = names.size();
        names.push_back(entry.name);
        columns.emplace_back(entry.name, std::vector<const Entry*>(inputs.size()));
      }
      columns[*place].second[input] = &entry;
    }
  }
  return columns;
}

}  // namespace

void StepBinder::add_concat(std::vector<BoundFlow> inputs, ColumnPolicy policy, Role role) {
  Concat concat{{}, std::vector<std::vector<ColumnId>>(inputs.size())};
  std::vector<Project> casts(inputs.size());
  ColumnList result;
  for (const auto& [name, entries] : match_columns(inputs)) {
    std::vector<ExprPtr> values;
    for (const Entry* entry : entries) {
      if (entry != nullptr) values.push_back(reference(*entry));
    }
    const bool is_in_all = values.size() == inputs.size();
    if (!is_in_all && policy == ColumnPolicy::common) continue;
    if (!is_in_all && policy == ColumnPolicy::same)
      throw PipelineError("not all the flows have a column " + quote(name),
                          "add `columns: all` to fill it with nulls, or `columns: common` to leave it out");
    const Acceptance accepts = [](Arguments given) { return common_type(given).has_value(); };
    const std::vector<ExprPtr> given = values;
    if (!accepts(values)) adapt(values, accepts, Use::merge);
    std::optional<DType> type = common_type(values);
    const auto differs = [&](const ExprPtr& value) {
      return value->width != values[0]->width || (value->type != values[0]->type && (!type || value->width != 1));
    };
    if (const auto other = std::ranges::find_if(values, differs); other != values.end()) {
      const std::string hint = zone_hint(values);
      throw PipelineError(fmt::format("the column {} is {} in one flow, but {} in another", quote(name),
                                      graph_.columns[given[0]->column].type.to_string(),
                                      graph_.columns[given[other - values.begin()]->column].type.to_string()),
                          hint.empty() ? "cast one of them first" : hint);
    }
    if (!is_in_all && values[0]->width != 1)
      throw PipelineError("the tensor " + quote(name) + " must be in all the flows");
    // An f32 would round integers.
    if (type->is_float() && !std::ranges::all_of(values, [](const ExprPtr& value) { return value->type.is_float(); }))
      type = DType::f64;

    for (std::size_t input = 0, next = 0; input < inputs.size(); ++input) {
      const ExprPtr value =
          entries[input] != nullptr ? convert_exactly(values[next++], *type) : make_literal(*type, {});
      concat.sources[input].push_back(column_for(name, value, casts[input]));
    }
    result.add(name,
               concat.columns.emplace_back(new_column(name, {*type, graph_.columns[given[0]->column].type.shape})));
    guesses_.track_values(concat.columns.back(), values);
  }
  if (result.entries().empty()) throw PipelineError("the flows have no column in common");

  for (std::size_t input = 0; input < inputs.size(); ++input) {
    add_helper(inputs[input], std::move(casts[input]), input == 0 ? Role::helper : Role::aside);
    concat.sources[input].push_back(graph_.nodes[inputs[input].node].origin);
  }
  const ColumnId origin = concat.columns.emplace_back(new_column("(origin)", TensorType::column(DType::u64)));
  flow_ = {inputs[0].node, std::move(result)};
  add_node(flow_, std::move(concat), role);
  graph_.nodes.back().origin = origin;
  for (const BoundFlow& other : std::span(inputs).subspan(1)) graph_.nodes.back().inputs.push_back(other.node);
}

void StepBinder::bind(const ConcatStep& step) {
  if (others_.empty()) throw PipelineError("it names no flow to add");
  others_.insert(others_.begin(), std::move(flow_));
  add_concat(std::move(others_), step.columns, Role::main);
}

}  // namespace graphynx
