#include "graph/freezing.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "graph/frozen_table.hpp"
#include "graph/frozen_windows.hpp"

namespace graphynx {
namespace {

template <class... Kinds>
bool is_step_of(const Step& step) {
  return (std::holds_alternative<Kinds>(step.action) || ...);
}

bool only_filters(const JoinStep& join) {
  return join.options.how == JoinKind::semi || join.options.how == JoinKind::anti;
}

// The inputs whose rows go on through the step, in contrast to those that are only joined to them.
std::span<const std::size_t> streaming_inputs(const Script& script, const Step& step) {
  if (step.inputs.empty() || is_step_of<ConcatStep>(step)) return step.inputs;
  return std::span(step.inputs).subspan(is_frozen_read(script.steps[step.inputs[0]]) ? 1 : 0, 1);
}

bool have_same_rows(const Step& a, const Step& b) {
  const auto* first = std::get_if<ReadStep>(&a.action);
  const auto* second = std::get_if<ReadStep>(&b.action);
  if (first != nullptr && second != nullptr)
    return first->table == second->table &&
           (first->table ||
            std::ranges::equal(first->paths, second->paths, {}, &std::filesystem::path::lexically_normal,
                               &std::filesystem::path::lexically_normal));
  return is_step_of<InputStep>(a) && is_step_of<InputStep>(b) &&
         std::get<InputStep>(a.action).name == std::get<InputStep>(b.action).name;
}

// An item that does not parse may still be exactly a column's name.
SelectItem item_or_name(const std::string& text) {
  try {
    return parse_select_item(text);
  } catch (const PipelineError&) {
    return {.expression = Syntax{Syntax::Form::name, text}, .name = text, .pattern = {}, .excluded = {}, .listed = {}};
  }
}

std::string name_before(const Step& step, const std::string& name) {
  if (const auto* rename = std::get_if<RenameStep>(&step.action)) {
    const auto found = std::ranges::find(rename->names, name, &NamedList::value_type::second);
    if (found != rename->names.end()) return found->first;
  } else if (const auto* select = std::get_if<SelectStep>(&step.action)) {
    for (const SelectItem& item : select->items | std::views::transform(item_or_name)) {
      if (item.name == name && item.expression && item.expression->form == Syntax::Form::name)
        return item.expression->text;
    }
  }
  return name;
}

// None where the rows that match nothing are kept, since a row under a second spelling would then show.
std::vector<std::string> keys_looked_up(const Step& step, const std::string& role,
                                        const std::vector<std::string>& texts) {
  const auto* join = std::get_if<JoinStep>(&step.action);
  if (join == nullptr) return frozen_window_keys(texts);
  const JoinOptions& options = join->options;
  const bool is_left = role == join_side_names[0];
  if (options.how == JoinKind::full || options.how == (is_left ? JoinKind::left : JoinKind::right)) return {};
  return is_left || options.right_key.empty() ? options.key : options.right_key;
}

class FreezeFinder {
 public:
  explicit FreezeFinder(const Script& script)
      : script_(script), leads_to_features_(leads_to_features(script)), facts_(script.steps.size()) {
    std::vector<bool> streams_on(facts_.size(), true);
    for (const Step& step : script.steps) {
      for (const std::size_t input : step.inputs) streams_on[input] = false;
    }
    for (std::size_t at = facts_.size(); at-- > 0;) {
      const Step& step = script.steps[at];
      if (!streams_on[at] && !is_step_of<WriteStep>(step)) continue;
      if (step.inputs.empty()) inputs_.push_back(at);
      for (const std::size_t input : streaming_inputs(script, step)) streams_on[input] = true;
    }
  }

  std::vector<StepToFreeze> find() && {
    std::vector<StepToFreeze> found;
    for (std::size_t at = 0; at < facts_.size(); ++at) {
      const Step& step = script_.steps[at];
      const std::optional<std::size_t> side = !step.frozen && is_step_of<JoinStep>(step) ? side_of(step) : std::nullopt;
      add_facts(at, side);
      const bool has_windows = !step.frozen && facts_[at].is_of_input && !is_summary(at) && has_group_windows(step);
      if (side || has_windows) found.push_back({at, side});
    }
    return found;
  }

 private:
  struct Facts {
    // Without those that are frozen, or will be.
    std::vector<std::size_t> inputs;
    // Its rows are the input's, or groups of those.
    bool is_of_input = false;
    bool uses_input = false;
    // The last aggregate that its rows came through.
    std::optional<std::size_t> aggregate = {};
  };

  void add_facts(std::size_t at, std::optional<std::size_t> frozen_side) {
    const Step& step = script_.steps[at];
    Facts& facts = facts_[at];
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      if (i != frozen_side && !is_frozen_read(script_.steps[step.inputs[i]])) facts.inputs.push_back(step.inputs[i]);
    }
    if (facts.inputs.empty()) {
      facts.is_of_input = facts.uses_input =
          std::ranges::any_of(inputs_, [&](std::size_t input) { return have_same_rows(step, script_.steps[input]); });
      return;
    }
    facts.uses_input = std::ranges::any_of(facts.inputs, [&](std::size_t input) { return facts_[input].uses_input; });
    facts.is_of_input = is_step_of<ConcatStep>(step) ? facts.uses_input : facts_[facts.inputs[0]].is_of_input;
    facts.aggregate = is_step_of<AggregateStep>(step) ? at : facts_[facts.inputs[0]].aggregate;
  }

  bool is_summary(std::size_t at) const { return facts_[at].aggregate && !leads_to_features_[*facts_[at].aggregate]; }

  std::vector<bool> ancestors_of(std::size_t last) const {
    std::vector<bool> found(facts_.size());
    found[last] = true;
    for (std::size_t at = last + 1; at-- > 0;) {
      for (const std::size_t input : facts_[at].inputs) found[input] = found[input] || found[at];
    }
    return found;
  }

  // Whether the steps that only this side has make each of its rows from many rows of the input.
  bool pools_rows(const std::vector<bool>& side, const std::vector<bool>& other) const {
    bool has_window = false;
    for (std::size_t at = 0; at < side.size(); ++at) {
      const Step& step = script_.steps[at];
      if (!side[at] || !facts_[at].uses_input) continue;
      has_window = has_window || has_windows(step);
      if (other[at]) continue;
      const auto* join = std::get_if<JoinStep>(&step.action);
      if (is_step_of<AggregateStep, DistinctStep, LimitStep, SampleStep>(step) ||
          (has_window && is_step_of<FilterStep>(step)) ||
          (join != nullptr && only_filters(*join) && facts_[step.inputs[1]].uses_input))
        return true;
    }
    return false;
  }

  // Then each left row is a whole group, and meets only what was made of that group's own rows.
  bool joins_on_whole_groups(const Step& join) const {
    std::vector<std::string> keys = std::get<JoinStep>(join.action).options.key;
    for (std::size_t at = join.inputs[0]; !facts_[at].inputs.empty(); at = facts_[at].inputs[0]) {
      const Step& step = script_.steps[at];
      const auto is_key = [&](const std::string& item) { return NameIndex(keys).find(item_or_name(item).name); };
      const auto covers = [&](const std::vector<std::string>& by) {
        return std::ranges::all_of(by, [&](const std::string& item) { return is_key(item).has_value(); });
      };
      if (const auto* groups = std::get_if<AggregateStep>(&step.action)) return covers(groups->by);
      const auto* distinct = std::get_if<DistinctStep>(&step.action);
      if (distinct != nullptr && !distinct->by.empty() && covers(distinct->by)) return true;
      for (std::string& key : keys) key = name_before(step, key);
    }
    return false;
  }

  std::optional<std::size_t> side_of(const Step& step) const {
    const std::size_t left = step.inputs[0];
    const std::size_t right = step.inputs[1];
    if (!facts_[left].is_of_input || !facts_[right].uses_input) return {};
    const auto& join = std::get<JoinStep>(step.action);
    const std::vector<bool> before_left = ancestors_of(left);
    const std::vector<bool> before_right = ancestors_of(right);
    if (only_filters(join) || pools_rows(before_right, before_left))
      return is_summary(left) || joins_on_whole_groups(step) ? std::nullopt : std::optional<std::size_t>(1);

    // The groups may also stand on the left, with the input's rows joined to them.
    const std::optional<std::size_t> groups = facts_[left].aggregate;
    if (groups && !before_right[*groups] && join.options.how != JoinKind::asof) return 0;
    return {};
  }

  const Script& script_;
  std::vector<bool> leads_to_features_;
  // The reads that the flows start with.
  std::vector<std::size_t> inputs_;
  std::vector<Facts> facts_;
};

}  // namespace

std::vector<StepToFreeze> steps_to_freeze(const Script& script) { return FreezeFinder(script).find(); }

void attach_frozen_tables(Script& script, std::size_t at) {
  const std::shared_ptr<const Frozen> tables = script.steps[at].frozen;
  if (!tables) return;
  const StepLabel label = script.steps[at].label;
  in_step(label, [&] {
    const bool is_join = is_step_of<JoinStep>(script.steps[at]);
    if (!tables->empty() && (is_join ? tables->size() != 1 : !has_group_windows(script.steps[at])))
      throw PipelineError("it has frozen rows that are not its own", "remove `frozen`, and fit the pipeline again");
    for (const auto& [role, texts] : *tables) {
      Step read{ReadStep{.paths = {"the frozen rows of " + label.name},
                         .options = {},
                         .table = decode_frozen_table(texts, keys_looked_up(script.steps[at], role, texts)),
                         .is_frozen = true},
                {label.name + "." + role, "read", label.location}};
      for (const Step& step : script.steps) read.written_at = std::max(read.written_at, step.written_at + 1);
      std::vector<std::size_t>& inputs = script.steps[at].inputs;
      (is_join ? inputs[role == join_side_names[0] ? 0 : 1] : inputs.emplace_back()) = script.steps.size();
      script.steps.push_back(std::move(read));
    }
  });
}

bool is_frozen_read(const Step& step) {
  const auto* read = std::get_if<ReadStep>(&step.action);
  return read != nullptr && read->is_frozen;
}

std::size_t start_of_flow(const Script& script, std::size_t at) {
  while (!script.steps[at].inputs.empty()) at = streaming_inputs(script, script.steps[at])[0];
  return at;
}

std::vector<bool> leads_to_features(const Script& script) {
  std::vector<bool> leads(script.steps.size());
  for (std::size_t at = leads.size(); at-- > 0;) {
    const Step& step = script.steps[at];
    if (!leads[at] && !is_step_of<ModelStep, FittedStep>(step)) continue;
    for (const std::size_t input : streaming_inputs(script, step)) leads[input] = true;
  }
  return leads;
}

}  // namespace graphynx
