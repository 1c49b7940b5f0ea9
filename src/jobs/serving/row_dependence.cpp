#include "jobs/serving/row_dependence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "graph/freezing.hpp"
#include "graph/step_kind.hpp"

namespace graphynx::serving {
namespace {

// What the rows of a step are.
struct RequestRows {
  bool come_from_request = false;
  bool are_groups = false;
  bool are_sorted = false;
};

// Empty if the step takes each row of the request on its own.
std::string_view dependence_of(const Step& step, const std::vector<RequestRows>& rows, bool has_window) {
  const RequestRows& first = rows[step.inputs[0]];
  if (const auto* join = std::get_if<JoinStep>(&step.action)) {
    const RequestRows& right = rows[step.inputs[1]];
    if (right.come_from_request && !(first.are_groups && right.are_groups))
      return "its right side would be made from the request alone";
    const bool keeps_right = join->options.how == JoinKind::right || join->options.how == JoinKind::full;
    return keeps_right && !first.are_groups ? "each request would gain the right rows that it does not match" : "";
  }
  if (has_window) return "its window would see only the rows of one request";
  if (first.are_groups) return {};
  constexpr std::string_view by_place = "it would pick rows by their place in the request";
  switch (row_scope_of(step)) {
    case RowScope::repeats: return "it would find repeats only within one request";
    case RowScope::rank: return first.are_sorted ? "" : by_place;
    case RowScope::place: return by_place;
    case RowScope::none:
    case RowScope::group:
    case RowScope::order: break;
  }
  return {};
}

[[noreturn]] void refuse_to_serve(const Script& script, std::size_t at, std::string_view reason) {
  const std::vector<StepToFreeze> freezable = steps_to_freeze(script);
  const bool can_freeze = std::ranges::count(freezable, at, &StepToFreeze::step) != 0;
  throw PipelineError(
      fmt::format("{}: a scorer cannot give what a batch run gives, since {}", script.steps[at].label.describe(),
                  reason),
      fmt::format("{}; or give the scorer `within_request` if each request holds all the rows that matter",
                  can_freeze ? "fit the pipeline, which freezes the groups of the training data"
                             : "serve a flow without this step, and pass in or join what it worked out"));
}

}  // namespace

void require_independent_rows(const Script& script, std::size_t request, const TypedGraph& graph) {
  std::set<std::size_t> windows;
  for (const Node& node : graph.nodes) {
    if (node.as<Window>() != nullptr) windows.insert(node.step);
  }
  const std::vector<bool> is_feature = leads_to_features(script);
  std::vector<RequestRows> rows(script.steps.size());
  rows[request].come_from_request = true;
  for (std::size_t at = request + 1; at < rows.size(); ++at) {
    const Step& step = script.steps[at];
    const auto varies = [&](std::size_t input) { return rows[input].come_from_request; };
    if (std::ranges::none_of(step.inputs, varies)) continue;
    if (const std::string_view reason = dependence_of(step, rows, windows.contains(at)); !reason.empty())
      refuse_to_serve(script, at, reason);
    const bool groups = row_scope_of(step) == RowScope::group;
    if (groups && is_feature[at]) refuse_to_serve(script, at, "its features would be made from the request alone");
    const auto is_grouped = [&](std::size_t input) { return !varies(input) || rows[input].are_groups; };
    rows[at] = {true, groups || std::ranges::all_of(step.inputs, is_grouped),
                row_scope_of(step) == RowScope::order || rows[step.inputs[0]].are_sorted};
  }
}

}  // namespace graphynx::serving
