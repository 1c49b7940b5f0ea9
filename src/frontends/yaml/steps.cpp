#include "frontends/yaml/steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "frontends/yaml/step_kinds.hpp"
#include "io/path_text.hpp"

namespace graphynx::pipeline {
namespace {

// The kind that an entry of a flow names. Its only other keys may be `device` and `frozen`.
const StepKind& kind_of(const Item& entry) {
  if (entry.kind != Item::Kind::map) {
    throw entry.error("a step is a kind, a colon and its arguments", "for example `- filter: price > 0`");
  }
  const StepKind* kind = nullptr;
  std::vector<std::string> names;
  for (const StepKind& candidate : step_kinds()) names.push_back(candidate.name);
  for (const Item& part : entry.entries()) {
    if (is_beside_step(part)) continue;
    const auto named = std::ranges::find(step_kinds(), part.key, &StepKind::name);
    const bool is_known = named != step_kinds().end();
    if (kind == nullptr && !is_known)
      throw part.error("unknown step " + quote(part.key), suggest(part.key, names, "steps"));
    if (kind != nullptr) {
      std::string hint = suggest(part.key, {"device", "frozen"}, "keys that may stand beside a step");
      if (std::ranges::count(kind->options, part.key) > 0) hint = fmt::format("indent it under `{}:`", kind->name);
      if (is_known) hint = "start each step with its own `- `";
      throw part.error(fmt::format("unexpected key {} beside {}", quote(part.key), quote(kind->name)), hint);
    }
    kind = &*named;
  }
  if (kind == nullptr) throw entry.error("this step does not say what it does", suggest("", names, "steps"));
  return *kind;
}

// Checks the keys of a step's options, and returns its `device`, if it has one.
const Item* check_options(const Item& entry, const StepKind& kind) {
  const Item& step = entry.at(kind.name);
  const Item* beside = entry.find("device");
  if (kind.options.empty() || step.kind != Item::Kind::map) return beside;
  std::vector<std::string> known = kind.options;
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

Flow add_step(const std::optional<Flow>& before, const Item& entry, const StepContext& context) {
  const StepKind& kind = kind_of(entry);
  const Item& step = entry.at(kind.name);
  if (!before && kind.start == nullptr) {
    throw step.error(fmt::format("a flow cannot start with {}", quote(kind.name)),
                     "start it with `read`, `input` or `from`");
  }
  if (before && kind.extend == nullptr) {
    throw step.error(fmt::format("{} can only start a flow", quote(kind.name)),
                     "give it a flow of its own, and `join` that");
  }
  const Item* device = check_options(entry, kind);
  const Flow after = (before ? kind.extend(*before, step, context) : kind.start(step, context)).at(step.location);
  if (const Item* frozen = entry.find("frozen")) after.frozen(frozen_tables_in(*frozen));
  return device != nullptr ? after.on(device->text()) : after;
}

}  // namespace

std::filesystem::path resolve_path(const std::filesystem::path& path, const Item& item,
                                   const std::filesystem::path& folder) {
  try {
    refuse_url(path.string());
    return (path == "-" || item.from_caller ? "" : folder) / with_home_expanded(path);
  } catch (const PipelineError& error) {
    throw item.error(error.message(), error.hint());
  }
}

Flow add_steps(const Item& flow, const StepContext& context) {
  std::optional<Flow> table;
  for (const Item& entry : flow.list()) table = add_step(table, entry, context);
  if (!table) throw flow.error(fmt::format("the flow {} has no steps", quote(flow.key)));
  return *table;
}

}  // namespace graphynx::pipeline
