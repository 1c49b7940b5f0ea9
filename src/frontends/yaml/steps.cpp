#include "frontends/yaml/steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "frontends/yaml/version.hpp"
#include "graph/builder.hpp"
#include "graph/step_kind.hpp"

namespace graphynx::pipeline {
namespace {

std::string suggest_step(std::string_view given) {
  std::vector<std::string> names;
  for (const StepForm* form : step_forms()) names.emplace_back(form->name);
  return suggest(given, names, "steps");
}

// The step that an entry of a flow names. The entry's only other keys may be `device` and `frozen`.
const StepForm& form_of(const Item& entry) {
  if (entry.kind != Item::Kind::map) {
    throw entry.error("a step is a kind, a colon and its arguments", "for example `- filter: price > 0`");
  }
  const StepForm* form = nullptr;
  for (const Item& part : entry.entries()) {
    if (is_beside_step(part)) continue;
    const auto named = std::ranges::find(step_forms(), part.key, &StepForm::name);
    const bool is_known = named != step_forms().end();
    if (form == nullptr && !is_known) throw part.error("unknown step " + quote(part.key), suggest_step(part.key));
    if (form != nullptr) {
      std::string hint = suggest(part.key, {"device", "frozen"}, "keys that may stand beside a step");
      if (std::ranges::count(split_keys(form->keys), part.key) > 0)
        hint = fmt::format("indent it under `{}:`", form->name);
      if (is_known) hint = "start each step with its own `- `";
      throw part.error(fmt::format("unexpected key {} beside {}", quote(part.key), quote(form->name)), hint);
    }
    form = *named;
  }
  if (form == nullptr) throw entry.error("this step does not say what it does", suggest_step(""));
  return *form;
}

// Checks the keys of a step's options, and returns its `device`, if it has one.
const Item* check_options(const Item& entry, const StepForm& form) {
  const Item& step = entry.at(form.name);
  const Item* beside = entry.find("device");
  if (form.keys.empty() || step.kind != Item::Kind::map) return beside;
  std::vector<std::string> known = split_keys(form.keys);
  known.emplace_back("device");
  step.allow_keys(known);
  const Item* inside = step.find("device");
  if (inside != nullptr && beside != nullptr) throw beside->error("this step is given a `device` twice");
  return inside != nullptr ? inside : beside;
}

Frozen frozen_tables_in(const Item& item) {
  Frozen tables;
  if (item.kind != Item::Kind::map && item.flag())
    throw item.error("`frozen` is `false`, or the rows that a fit has stored", "leave it out, and fit the pipeline");
  for (const Item& table : item.kind == Item::Kind::map ? item.entries() : std::span<const Item>())
    tables.emplace_back(table.key, table.texts());
  return tables;
}

// Returns the step's place in the builder.
std::size_t add_step(std::optional<std::size_t> before, const Item& entry, const FlowContext& context) {
  const StepForm& form = form_of(entry);
  const Item& item = entry.at(form.name);
  if (!before && !form.starts_flow) {
    throw item.error(fmt::format("a flow cannot start with {}", quote(form.name)),
                     "start it with `read`, `input` or `from`");
  }
  if (before && form.starts_flow) {
    throw item.error(fmt::format("{} can only start a flow", quote(form.name)),
                     "give it a flow of its own, and `join` that");
  }
  const Item* device = check_options(entry, form);
  std::vector<std::string> named_inputs;
  const auto add_input = [&](const Item& flow) { named_inputs.push_back(context.flow_name(flow)); };
  Step::Action action = form.parse(item, {context.folder, context.options, add_input, read_versioned_file});

  detail::BuilderState& builder = context.builder.state();
  const std::size_t place = builder.add(std::move(action), {}, std::move(named_inputs));
  Step& step = builder.script.steps[place];
  if (before) step.inputs = {*before};
  step.label.location = item.location;
  if (const Item* frozen = entry.find("frozen")) step.frozen = std::make_shared<Frozen>(frozen_tables_in(*frozen));
  if (device != nullptr) step.device = device->text();
  return place;
}

}  // namespace

void add_steps(const Item& flow, const std::string& name, const FlowContext& context) {
  std::optional<std::size_t> last;
  for (const Item& entry : flow.list()) last = add_step(last, entry, context);
  if (!last) throw flow.error(fmt::format("the flow {} has no steps", quote(flow.key)));
  context.builder.state().script.flows.emplace_back(name, *last);
}

}  // namespace graphynx::pipeline
