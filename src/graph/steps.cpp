#include "graph/steps.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "graph/freezing.hpp"

namespace graphynx {
namespace {

// Returns the steps of each flow: the chain back from its end, as far as no earlier flow has named it.
std::map<std::string, std::vector<std::size_t>, std::less<>> name_steps(Script& script) {
  std::map<std::string, std::vector<std::size_t>, std::less<>> chains;
  for (const auto& [flow, end] : script.flows) {
    if (chains.contains(flow)) throw PipelineError("two flows are named " + quote(flow), "rename one of them");
    std::vector<std::size_t>& chain = chains[flow];
    for (std::size_t at = end; script.steps[at].label.name.empty(); at = script.steps[at].inputs[0]) {
      chain.push_back(at);
      if (script.steps[at].inputs.empty()) break;
    }
    for (std::size_t i = 0; i < chain.size(); ++i) {
      script.steps[chain[i]].label.name = flow + "." + std::to_string(chain.size() - i);
    }
  }
  for (std::size_t at = 0; at < script.steps.size(); ++at) {
    std::string& name = script.steps[at].label.name;
    if (name.empty()) name = "#" + std::to_string(at + 1);
  }
  return chains;
}

std::size_t end_of(const std::map<std::string, std::size_t, std::less<>>& ends, std::string_view flow) {
  if (const auto found = ends.find(flow); found != ends.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(ends.size());
  for (const auto& [name, end] : ends) names.push_back(name);
  throw PipelineError("there is no flow " + quote(flow), suggest(flow, names, "flows"));
}

struct Visit {
  std::size_t step;
  std::size_t inputs_done = 0;
};

[[noreturn]] void refuse_cycle(const std::vector<Step>& steps, const std::vector<Visit>& path, std::size_t repeated) {
  std::vector<std::string> names;
  for (auto visit = std::ranges::find(path, repeated, &Visit::step); visit != path.end(); ++visit) {
    names.push_back(steps[visit->step].label.name);
  }
  names.push_back(names.front());
  throw PipelineError(steps[path.back().step].label.describe() + ": the flows form a cycle: " + join(names, " needs "),
                      "a flow cannot use its own result; split off the part that both need into a flow of its own");
}

// Depth first with its own stack, since a chain may have many thousands of steps.
std::vector<std::size_t> inputs_first(const std::vector<Step>& steps, const std::vector<std::size_t>& roots) {
  enum State : u8 { unseen, open, done };
  std::vector<State> states(steps.size(), unseen);
  std::vector<std::size_t> order;
  std::vector<Visit> path;
  const auto enter = [&](std::size_t step) {
    if (states[step] == open) refuse_cycle(steps, path, step);
    if (states[step] == done) return;
    states[step] = open;
    path.push_back({step});
  };
  for (const std::size_t root : roots) {
    for (enter(root); !path.empty();) {
      Visit& visit = path.back();
      if (visit.inputs_done < steps[visit.step].inputs.size()) {
        enter(steps[visit.step].inputs[visit.inputs_done++]);
        continue;
      }
      states[visit.step] = done;
      order.push_back(visit.step);
      path.pop_back();
    }
  }
  return order;
}

// Returns the steps that are left to build. What only fed a side that is now frozen could need the label.
std::vector<std::size_t> attach_all_frozen_tables(Script& script) {
  const std::size_t count = script.steps.size();
  std::vector<std::size_t> replaced;
  for (std::size_t at = 0; at < count; ++at) {
    const std::vector<std::size_t> before = script.steps[at].inputs;
    attach_frozen_tables(script, at);
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (before[i] != script.steps[at].inputs[i]) replaced.push_back(before[i]);
    }
  }
  std::vector<bool> fed_a_side(script.steps.size());
  // A side that is frozen within such a side is in the list too.
  for (const std::size_t at : inputs_first(script.steps, replaced)) fed_a_side[at] = true;
  std::vector<std::size_t> roots;
  for (std::size_t at = 0; at < count; ++at) {
    if (!fed_a_side[at] || std::holds_alternative<WriteStep>(script.steps[at].action)) roots.push_back(at);
  }
  return roots;
}

// Switches off the writes of other flows, and returns the step to build.
std::size_t write_only(std::vector<Step>& steps, const std::vector<std::size_t>& chain, std::size_t end) {
  bool writes = false;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (!std::holds_alternative<WriteStep>(steps[at].action)) continue;
    const bool is_own = std::ranges::count(chain, at) != 0;
    if (!is_own) steps[at].action = FromStep{};
    writes = writes || is_own;
  }
  if (writes) return end;
  steps.push_back({WriteStep{"-", {}}, {"output", "write"}, {end}});
  return steps.size() - 1;
}

}  // namespace

std::string StepLabel::describe() const {
  return (location.empty() ? "" : location + ": ") + "step " + name + " (" + std::string(kind) + ")";
}

Script resolve(Script script, std::optional<std::string_view> flow) {
  const auto chains = name_steps(script);
  const std::map<std::string, std::size_t, std::less<>> ends(script.flows.begin(), script.flows.end());
  for (Step& step : script.steps) {
    for (const std::string& name : step.named_inputs)
      in_step(step.label, [&] { step.inputs.push_back(end_of(ends, name)); });
  }
  std::vector<std::size_t> roots = attach_all_frozen_tables(script);
  if (flow) {
    const std::size_t end = end_of(ends, *flow);
    roots = {write_only(script.steps, chains.find(*flow)->second, end)};
  }

  return needed_for(std::move(script), roots);
}

Script needed_for(Script script, const std::vector<std::size_t>& roots) {
  Script resolved;
  resolved.pipeline_files = std::move(script.pipeline_files);
  std::vector<std::optional<std::size_t>> moved_to(script.steps.size());
  for (const std::size_t at : inputs_first(script.steps, roots)) {
    moved_to[at] = resolved.steps.size();
    for (std::size_t& input : resolved.steps.emplace_back(std::move(script.steps[at])).inputs) input = *moved_to[input];
  }
  for (const auto& [name, end] : script.flows) {
    if (moved_to[end]) resolved.flows.emplace_back(name, *moved_to[end]);
  }
  return resolved;
}

}  // namespace graphynx
