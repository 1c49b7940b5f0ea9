#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {

void StepBinder::bind(const JoinStep& step) {
  const JoinOptions& options = step.options;
  if (options.key.empty()) throw PipelineError("it has no key", "name the columns that both sides have");
  const std::string right_name =
      "the right side (" + step_.named_input.value_or(graph_.nodes[right_.node].label.name) + ")";

  Join join;
  join.how = options.how;
  join.many_to_one = options.many_to_one;
  Project right_casts;
  for (const std::string& name : options.key) {
    const ExprPtr keys[] = {reference({name, flow_.columns.at(name, "the left side")}),
                            reference({name, right_.columns.at(name, right_name)})};
    for (const ExprPtr& key : keys) require_scalar(*key);
    const bool are_codes = guesses_.observe_keys(keys, [](Arguments given) { return common_type(given).has_value(); });
    const std::optional<DType> type = are_codes ? DType::text : common_type(keys);
    if (!type) {
      throw PipelineError(fmt::format("the key {} is {} on the left, but {} in {}", quote(name), keys[0]->type.name(),
                                      keys[1]->type.name(), right_name),
                          fmt::format("declare one type in both read steps, such as `types: {{{}: text}}`", name));
    }
    // An f32 cannot tell large integers apart.
    const DType exact = type->is_float() ? DType::f64 : *type;
    join.left_keys.push_back(convert(keys[0], exact));
    join.right_keys.push_back(column_for(name, convert(keys[1], exact), right_casts));
  }

  for (const ColumnList::Entry& entry : right_.columns.entries()) {
    if (std::ranges::any_of(options.key, [&](const std::string& key) { return right_.columns.find(key) == &entry; }))
      continue;
    const bool clashes = flow_.columns.contains(entry.name);
    if (clashes && options.suffix.empty()) {
      throw PipelineError("both sides have a column " + quote(entry.name),
                          "give the join a `suffix`, such as `suffix: _right`, or rename the column with `select`");
    }
    const std::string name = clashes ? entry.name + options.suffix : entry.name;
    const ColumnId column = new_column(name, graph_.columns[entry.column].type);
    guesses_.track_copy(column, entry.column);
    flow_.columns.add(name, column);
    join.payload.push_back({entry.column, column});
  }
  add_helper(right_, std::move(right_casts));
  add_node(flow_, std::move(join));
  graph_.nodes.back().inputs.push_back(right_.node);
}

}  // namespace graphynx
