#include "jobs/verify/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "jobs/planning.hpp"
#include "jobs/registry.hpp"
#include "runtime/executor.hpp"

namespace graphynx::verification {
namespace {

constexpr std::string_view tap_name = "(tap) ";

TypedGraph with_taps(TypedGraph graph, const std::vector<Trial::Tap>& taps) {
  std::size_t number = 0;
  for (Node& node : graph.nodes) {
    auto* write = std::get_if<Write>(&node.operation);
    if (write == nullptr) continue;
    write->columns.insert(write->columns.end(), write->partition_keys.begin(), write->partition_keys.end());
    *write = {{}, {}, {}, write->columns, {}, fmt::format("(dropped) {}", number++)};
  }
  for (number = 0; const auto& [id, columns] : taps) {
    Write write{{}, {}, {}, columns, {}, fmt::format("{}{}", tap_name, number++)};
    const Node& tapped = graph.nodes[id];
    write.columns.push_back(graph.reference(tapped.origin));
    Node tap{.operation = std::move(write),
             .inputs = {id},
             .label = tapped.label,
             .is_aside = true,
             .origin = tapped.origin};
    graph.nodes.push_back(std::move(tap));
  }
  return graph;
}

}  // namespace

Trial::Trial(const TypedGraph& graph, const std::vector<Tap>& taps, const VerifyOptions& options,
             RunOptions run_options, const Tables& inputs)
    : taps_(taps), sides_{Side{full_device_name(options.first_device)}, Side{full_device_name(options.second_device)}} {
  for (const Tap& tap : taps) comparisons_.emplace_back(tap.columns.size(), options.tolerance);
  const TypedGraph tapped = with_taps(graph, taps);
  run_options.trace.clear();
  for (const std::size_t side : {0, 1}) run(side, tapped, run_options, inputs);
  if (sides_[0].failure && sides_[1].failure && sides_[0].failure->message() == sides_[1].failure->message())
    throw DataError(*sides_[0].failure);
  for (Comparison& comparison : comparisons_) comparison.finish();
}

void Trial::run(std::size_t side, const TypedGraph& tapped, RunOptions options, const Tables& inputs) {
  Side& own = sides_.at(side);
  options.device = own.device;
  own.plan = plan_graph(tapped, options);
  RunLinks links{.makes_file = [](NodeId) { return false; }};
  links.is_diverted = is_write;
  links.divert = [&](Delivery::Parcel& part) {
    const std::string& name = *own.plan->graph.nodes[part.target.index].as<Write>()->table;
    if (!name.starts_with(tap_name)) return;
    Comparison& comparison = comparisons_[std::stoul(name.substr(tap_name.size()))];
    side == 0 ? comparison.keep(std::move(part.rows)) : comparison.compare(to_table(std::move(part.rows)));
  };
  links.divert_rejects = [&](const Rejects& rejects) {
    for (std::size_t i = 0; i < rejects.steps.size(); ++i)
      own.bad_rows.emplace_back(rejects.lines.lines[i].origin, rejects.steps[i]);
  };
  try {
    own.report = execute(*own.plan, options, inputs, std::move(links));
  } catch (const DataError& error) {
    own.failure = error;
  }
  std::ranges::sort(own.bad_rows);
}

Divergence Trial::at_row(u64 origin, std::string what) const {
  const RunLinks links{.makes_file = [](NodeId) { return false; }};
  auto [row, record] = BadRows(sides_[0].plan->graph, links, false).find(origin);
  return {{}, std::move(row), std::move(record), std::move(what)};
}

std::optional<Divergence> Trial::divergence_at(std::size_t tap) const {
  const std::optional<Comparison::Difference>& found = comparisons_[tap].first_difference;
  if (!found) return {};
  const std::string& first = sides_[0].device;
  const std::string& second = sides_[1].device;
  if (found->column)
    return at_row(found->origin,
                  fmt::format("{} is {} on {}, and {} on {}", quote(taps_[tap].columns[*found->column]->name),
                              found->first, first, found->second, second));
  const bool is_in_first = !found->first.empty();
  return at_row(found->origin, fmt::format("{} gives this row here, and {} does not", is_in_first ? first : second,
                                           is_in_first ? second : first));
}

std::optional<Divergence> Trial::divergence_in_bad_rows() const {
  for (const Side& side : sides_) {
    if (side.failure)
      return Divergence{
          "the run", {}, {}, fmt::format("only {} stops at this: {}", side.device, side.failure->message())};
  }
  const auto [first, second] = std::ranges::mismatch(sides_[0].bad_rows, sides_[1].bad_rows);
  if (has_same_bad_rows()) return {};
  const bool is_in_first =
      second == sides_[1].bad_rows.end() || (first != sides_[0].bad_rows.end() && *first < *second);
  const Side& side = sides_[is_in_first ? 0 : 1];
  const auto [origin, node] = is_in_first ? *first : *second;
  Divergence found = at_row(origin, fmt::format("it is a bad row here only on {}", side.device));
  found.step = side.plan->graph.nodes[node].label.describe();
  return found;
}

}  // namespace graphynx::verification
