#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/places.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {

namespace {

std::string name_of_right_side(const Step& step, const Node& node) {
  return "the right side (" + (step.named_inputs.empty() ? node.label.name : step.named_inputs[0]) + ")";
}

void check_options(const JoinOptions& options) {
  const bool is_asof = options.how == JoinKind::asof;
  const AsOfOptions& asof = options.asof;
  if (options.key.empty() && !is_asof) throw PipelineError("it has no key", "name the columns that both sides have");
  if (!options.right_key.empty() && options.right_key.size() != options.key.size())
    throw PipelineError(
        fmt::format("`key` has {} columns, but `right_key` has {}", options.key.size(), options.right_key.size()));
  if (is_asof && asof.on.empty()) throw PipelineError("an as-of join needs `on`", "name the column of times");
  if (is_asof && options.many_to_one)
    throw PipelineError("an as-of join takes no `validate`", "it gives one match at most as it is");
  if (!is_asof &&
      (!asof.on.empty() || !asof.right_on.empty() || asof.forward || asof.strict || !asof.tolerance.empty()))
    throw PipelineError("`on`, `direction`, `strict` and `tolerance` are for `how: asof`",
                        "the columns that must be equal go in `key`");
}

}  // namespace

// Both, in the type in which they are compared.
std::pair<ExprPtr, ExprPtr> StepBinder::bind_join_key(const std::string& left, const std::string& right,
                                                      BoundFlow& side, Use use) {
  const std::string side_name = name_of_right_side(step_, graph_.nodes[side.node]);
  ExprPtr keys[] = {reference({left, flow_.columns.at(left, "the left side")}),
                    reference({right, side.columns.at(right, side_name)})};
  for (const ExprPtr& key : keys) require_scalar(*key);
  adapt(keys, [](Arguments given) { return common_type(given).has_value(); }, use);
  const std::optional<DType> type = common_type(keys);
  if (!type) {
    const std::string hint = zone_hint(keys);
    throw PipelineError(
        fmt::format("the key {} is {} on the left, but {} in {}", quote(left), keys[0]->type.name(),
                    keys[1]->type.name(), side_name),
        !hint.empty() ? hint : fmt::format("declare one type in both read steps, such as `types: {{{}: text}}`", left));
  }
  if (!type->is_float()) return {convert(keys[0], *type), convert(keys[1], *type)};
  // A float cannot tell large integers apart. So the two meet as integers, where a float that is none matches nothing.
  const auto* whole = std::ranges::find_if(keys, [](const ExprPtr& key) { return is_wide_integer(key->type); });
  const auto prepared = [&](const ExprPtr& key) {
    if (use != Use::match || whole == std::end(keys)) return convert_exactly(key, DType::f64);
    return &key == whole ? key : convert(convert(key, DType::f64), (*whole)->type, try_lossless_cast_function());
  };
  return {prepared(keys[0]), prepared(keys[1])};
}

void StepBinder::bind_asof(const AsOfOptions& options, BoundFlow& right, Join& join, Project& left_casts,
                           Project& right_casts) {
  const std::string& right_on = options.right_on.empty() ? options.on : options.right_on;
  measurable(reference({options.on, flow_.columns.at(options.on, "the left side")}));
  measurable(reference({right_on, right.columns.at(right_on, name_of_right_side(step_, graph_.nodes[right.node]))}));
  const auto [left_time, right_time] = bind_join_key(options.on, right_on, right, Use::order);
  const auto prepared = [&](const ExprPtr& time) {
    return time->type.is_float() ? call("nan_to_null", {time}) : measurable(time);
  };
  join.left_keys.push_back(as_column(prepared(left_time), left_casts));
  join.right_keys.push_back(as_column(prepared(right_time), right_casts)->column);
  join.is_merged = true;
  join.forward = options.forward;
  join.strict = options.strict;
  if (!options.tolerance.empty())
    join.tolerance = bind_distance(parse_distance(options.tolerance), join.left_keys.back()->type);
}

// They follow the left rows. A key that both sides name alike is one column, so it takes their values.
void StepBinder::add_unmatched_right_rows(const JoinOptions& options, const Join& join, const BoundFlow& left,
                                          BoundFlow right) {
  BoundFlow keys{left.node, {}};
  Aggregate distinct;
  Join unmatched{.left_keys = {}, .right_keys = {}, .payload = {}, .how = JoinKind::anti};
  for (std::size_t i = 0; i < join.left_keys.size(); ++i) {
    distinct.keys.push_back(
        {new_column(options.key[i], TensorType::column(join.left_keys[i]->type)), join.left_keys[i]});
    unmatched.left_keys.push_back(graph_.reference(join.right_keys[i]));
    unmatched.right_keys.push_back(distinct.keys.back().column);
  }
  add_node(keys, std::move(distinct), Role::aside);
  start_origin();
  add_node(right, std::move(unmatched), Role::aside);
  graph_.nodes.back().inputs.push_back(keys.node);

  ColumnList renamed;
  const Places payload(join.payload, &Join::Payload::column);
  for (const ColumnList::Entry& entry : flow_.columns.entries()) {
    if (const auto place = payload.find(entry.column)) renamed.add(entry.name, join.payload[*place].right);
  }
  for (std::size_t i = 0; i < options.key.size(); ++i) {
    const std::string& name = flow_.columns.find(options.key[i])->name;
    if ((!options.right_key.empty() && options.right_key[i] != options.key[i]) || renamed.contains(name)) continue;
    const ExprPtr own = reference({name, right.columns.at(options.key[i])});
    const ExprPtr both[] = {column(name), own};
    renamed.add(name, common_type(both) ? own->column : join.right_keys[i]);
    if (!common_type(both)) flow_.columns.add_or_replace(name, join.left_keys[i]->column);
  }
  right.columns = std::move(renamed);
  add_concat({flow_, std::move(right)}, ColumnPolicy::all, Role::helper);
}

void StepBinder::bind(const JoinStep& step) {
  const JoinOptions& options = step.options;
  check_options(options);
  BoundFlow& right = others_.at(0);
  const bool keeps_right = options.how == JoinKind::right || options.how == JoinKind::full;
  Join join;
  join.how = keeps_right ? (options.how == JoinKind::full ? JoinKind::left : JoinKind::inner) : options.how;
  join.many_to_one = options.many_to_one;
  Project left_casts;
  Project right_casts;
  // The right side's columns that would only repeat the left's.
  std::vector<const ColumnList::Entry*> repeated;
  for (std::size_t i = 0; i < options.key.size(); ++i) {
    const std::string& right_name = options.right_key.empty() ? options.key[i] : options.right_key[i];
    const auto [left_key, right_key] = bind_join_key(options.key[i], right_name, right, Use::match);
    join.left_keys.push_back(reference({options.key[i], column_for(options.key[i], left_key, left_casts)}));
    join.right_keys.push_back(column_for(right_name, right_key, right_casts));
    if (right_name == options.key[i]) repeated.push_back(right.columns.find(right_name));
  }
  if (options.how == JoinKind::asof) {
    bind_asof(options.asof, right, join, left_casts, right_casts);
    if (options.asof.right_on.empty() && options.suffix.empty())
      repeated.push_back(right.columns.find(options.asof.on));
  }

  for (const ColumnList::Entry& entry : right.columns.entries()) {
    if (options.how == JoinKind::semi || options.how == JoinKind::anti || std::ranges::count(repeated, &entry) != 0)
      continue;
    const bool clashes = flow_.columns.contains(entry.name);
    if (clashes && options.suffix.empty()) {
      throw PipelineError("both sides have a column " + quote(entry.name),
                          "give the join a `suffix`, such as `suffix: _right`, or rename the column with `rename`");
    }
    const std::string name = clashes ? entry.name + options.suffix : entry.name;
    const ColumnId column = new_column(name, graph_.columns[entry.column].type);
    guesses_.track_copy(column, entry.column);
    flow_.columns.add(name, column);
    join.payload.push_back({entry.column, column});
  }
  add_helper(flow_, std::move(left_casts));
  add_helper(right, std::move(right_casts), Role::aside);
  const BoundFlow left{flow_.node, {}};
  add_node(flow_, join);
  graph_.nodes.back().inputs.push_back(right.node);
  if (keeps_right) add_unmatched_right_rows(options, join, left, right);
}

}  // namespace graphynx
