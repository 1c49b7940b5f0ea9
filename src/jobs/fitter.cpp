#include "jobs/fitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/nn/model.hpp>
#include <numeric>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "formats/source_columns.hpp"
#include "formats/sources.hpp"
#include "graph/builder.hpp"
#include "graph/frozen_table.hpp"
#include "jobs/adapted_columns.hpp"
#include "jobs/graph_state.hpp"
#include "jobs/widening.hpp"
#include "plan/passes.hpp"
#include "runtime/run_state.hpp"

namespace graphynx {
namespace {

std::size_t append(Script& script, Step::Action action, const StepLabel& label, std::size_t input) {
  script.steps.push_back({std::move(action), label, {input}});
  return script.steps.size() - 1;
}

// Adds a step that selects the columns of a fitted one.
std::size_t append_columns(Script& script, const Step& step) {
  return append(script, SelectStep{std::get<FittedStep>(step.action).columns}, step.label, step.inputs[0]);
}

std::size_t append_output(Script& script, std::string name, std::size_t input) {
  const StepLabel label = script.steps[input].label;
  return append(script, WriteStep{{}, {}, std::move(name)}, label, input);
}

std::vector<std::size_t> steps_to_fit(const Script& script) {
  std::vector<std::size_t> places;
  for (const StepToFreeze& each : steps_to_freeze(script)) places.push_back(each.step);
  for (std::size_t at = 0; at < script.steps.size(); ++at) {
    const auto* fitted = std::get_if<FittedStep>(&script.steps[at].action);
    if (fitted != nullptr && !fitted->options.learned) places.push_back(at);
  }
  std::ranges::sort(places);
  return places;
}

// Of these steps, those that no other step takes, or that one which is not among them does.
std::vector<std::size_t> last_of(const Script& script, const std::vector<std::size_t>& steps) {
  std::vector<bool> is_among(script.steps.size());
  for (const std::size_t at : steps) is_among[at] = true;
  std::vector<bool> is_taken_inside(is_among.size());
  std::vector<bool> is_taken_outside(is_among.size());
  for (std::size_t at = 0; at < is_among.size(); ++at) {
    for (const std::size_t input : script.steps[at].inputs)
      (is_among[at] ? is_taken_inside : is_taken_outside)[input] = true;
  }
  std::vector<std::size_t> last = steps;
  std::erase_if(last, [&](std::size_t at) { return is_taken_inside[at] && !is_taken_outside[at]; });
  return last;
}

std::vector<std::size_t> all_steps_of(const Script& script) {
  std::vector<std::size_t> places(script.steps.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Frozen frozen_rows(const Graph& question, const Tables& answers) {
  Frozen tables;
  for (const Node& node : question.state()->bound.graph.nodes) {
    if (const auto* write = node.as<Write>())
      tables.emplace_back(*write->table, encode_frozen_table(schema_of(*write), answers.at(*write->table)));
  }
  return tables;
}

}  // namespace

std::vector<std::size_t> Fitter::unfitted_in(const Script& script) {
  std::vector<std::size_t> places = steps_to_fit(script);
  if (places.empty())
    throw PipelineError("there is no step to fit",
                        "the fitted steps are impute, standardize, min_max, buckets, codes and one_hot; "
                        "a fit also freezes groups of the input that are joined back to it");
  return places;
}

Fitter::Fitter(Script script, RunOptions options)
    : script_(std::move(script)),
      options_(std::move(options)),
      unfitted_(unfitted_in(script_)),
      to_freeze_(steps_to_freeze(script_)),
      outputs_(last_of(script_, all_steps_of(script_))) {
  script_.flows.clear();
  for (std::size_t at = 0; at < script_.steps.size(); ++at) {
    Step::Action& action = script_.steps[at].action;
    if (auto* fitted = std::get_if<FittedStep>(&action)) fitted->is_rehearsed = !fitted->options.learned;
    if (!std::holds_alternative<WriteStep>(action)) continue;
    action = FromStep{};
    outputs_.push_back(at);
  }
  const std::vector<std::size_t> early = steps_before_models();
  outputs_before_models_ = last_of(script_, early);
  std::ranges::copy_if(outputs_, std::back_inserter(outputs_before_models_),
                       [&](std::size_t at) { return std::ranges::binary_search(early, at); });
  load_all_that_is_learned_from();
  fix_types(rehearse());
  check_all_that_is_learned_from();
}

Step& Fitter::step_written_at(std::size_t place) { return *std::ranges::find(script_.steps, place, &Step::written_at); }

void Fitter::load(Step& step) const {
  if (auto* model = std::get_if<ModelStep>(&step.action); model != nullptr && !model->model)
    in_step(step.label, [&] { model->model = nn::Model::load(model->path).state(); });
  auto* read = std::get_if<ReadStep>(&step.action);
  if (read == nullptr || read->source) return;
  in_step(step.label, [&] {
    Source source = sniff_source(*read, options_.stop);
    if (!source.can_reread())
      throw PipelineError("a fit reads its input more than once, so that cannot be a pipe", "save it to a file first");
    if (!source.is_settled) source = settle_source(std::move(source), thread_count(options_), options_.stop);
    read->source = std::make_shared<Source>(std::move(source));
  });
}

void Fitter::load_all_that_is_learned_from() {
  for (const std::size_t at : unfitted_) {
    for (const Step& needed : needed_for(script_, {at}).steps) {
      const auto* model = std::get_if<ModelStep>(&needed.action);
      const bool is_fitted = std::holds_alternative<FittedStep>(script_.steps[at].action);
      std::error_code ignored;
      if (!is_fitted && model != nullptr && !model->model && !std::filesystem::exists(model->path, ignored))
        throw PipelineError(
            fmt::format("{}: a fit freezes its groups, but there is no {} yet for the step {} before it",
                        script_.steps[at].label.describe(), model->path.string(), needed.label.name),
            "move it before the model, or give it `frozen: false` to keep the groups of each run");
      load(step_written_at(needed.written_at));
    }
  }
}

std::vector<std::size_t> Fitter::steps_before_models() const {
  std::vector<bool> follows_model(script_.steps.size());
  std::vector<std::size_t> before;
  for (std::size_t at = 0; at < script_.steps.size(); ++at) {
    const Step& step = script_.steps[at];
    follows_model[at] = std::holds_alternative<ModelStep>(step.action) ||
                        std::ranges::any_of(step.inputs, [&](std::size_t input) { return follows_model[input]; });
    if (!follows_model[at]) before.push_back(at);
  }
  return before;
}

// With an output after each of these steps. A fit does not depend on later steps, so their errors are not its own.
std::optional<Graph> Fitter::try_to_build(const std::vector<std::size_t>& steps) try {
  for (const Step& step : needed_for(script_, steps).steps) load(step_written_at(step.written_at));
  Script script = script_;
  std::vector<std::size_t> ends;
  ends.reserve(steps.size());
  for (const std::size_t at : steps) ends.push_back(append_output(script, std::to_string(ends.size()), at));
  return detail::build_script(needed_for(std::move(script), ends), options_.stop);
} catch (const Cancelled&) {
  throw;
} catch (const Error&) {
  return {};
}

// The use of a column has a say in its type, so later steps and models are heard if they can be bound yet.
Graph Fitter::rehearse() {
  if (std::optional<Graph> whole = try_to_build(outputs_)) return *std::move(whole);
  std::vector<std::size_t> early = outputs_before_models_;
  early.insert(early.end(), unfitted_.begin(), unfitted_.end());
  if (std::optional<Graph> part = try_to_build(early)) return *std::move(part);
  return detail::build_script(needed_for(script_, unfitted_), options_.stop);
}

void Fitter::fix_types(const Graph& rehearsal) {
  const std::set<ColumnId> may_drop_null_words = columns_that_may_drop_null_words(rehearsal.state()->bound.graph);
  const std::set<ColumnId> meets_text = columns_that_meet_text(rehearsal.state()->bound.graph);
  for (const Node& node : rehearsal.state()->bound.graph.nodes) {
    if (node.as<Read>() == nullptr) continue;
    Step& step = step_written_at(rehearsal.state()->script.steps[node.step].written_at);
    auto& read = std::get<ReadStep>(step.action);
    if (read.is_frozen) continue;
    Source source = *node.as<Read>()->source;
    if (read.options.fixed.empty()) {
      Spelling& spelling = read.options.fitted_spelling.emplace(spelling_of(source));
      for (const Read::Field& field : node.as<Read>()->fields) {
        SourceColumn& column = source.columns[field.position];
        if (column.strictness != TypeStrictness::declared || column.is_stored)
          open_types_.emplace(step.written_at, column.name);
        // It had no values and no step needs numbers of it, so the type must be one that takes whatever comes later.
        const bool is_guess = column.strictness == TypeStrictness::guessed;
        if (is_guess && column.filled_share == 0 && !column.alternatives.empty()) column.type = DType::text;
        const bool is_text_by_dirt = is_guess && column.type == DType::text && column.is_dirty && !column.has_codes;
        if (is_text_by_dirt && !read.options.nulls && may_drop_null_words.contains(field.column))
          spelling.plain_numbers.push_back(column.name);
        if (is_guess && meets_text.contains(field.column)) column.type = DType::text;
        if (is_guess && column.type.is_integer()) spelling.plain_numbers.push_back(column.name);
        read.options.fixed.push_back({column.name, column.column_type()});
        column.is_fixed = column.strictness != TypeStrictness::declared;
        column.strictness = TypeStrictness::declared;
      }
      source.options.fitted_spelling = spelling;
    }
    read.source = std::make_shared<Source>(std::move(source));
    report_.reads.emplace_back(step.label.name, read.options);
    fixed_reads_.push_back(step.written_at);
  }
  Script fixed = rehearsal.state()->script;
  for (Step& step : fixed.steps) {
    auto* read = std::get_if<ReadStep>(&step.action);
    if (read != nullptr) read->source = std::get<ReadStep>(step_written_at(step.written_at).action).source;
  }
  require_same_parsing(rehearsal.state()->bound.graph, bind_script(fixed).graph);
}

// A row with a bad cell is then missing from every pass, and not just from those that read its column.
void Fitter::check_all_that_is_learned_from() {
  Script script = script_;
  std::vector<std::size_t> ends;
  for (const std::size_t at : unfitted_) {
    const Step& step = script_.steps[at];
    ends.push_back(std::holds_alternative<FittedStep>(step.action)
                       ? append_output(script, std::to_string(at), append_columns(script, step))
                       : ask_for_groups(script, at));
  }
  const Graph graph = detail::build_script(needed_for(std::move(script), ends), options_.stop);
  TypedGraph used = graph.state()->bound.graph;
  prune_columns(used);
  for (const Node& node : used.nodes) {
    if (node.as<Read>() == nullptr) continue;
    auto& read = std::get<ReadStep>(step_written_at(graph.state()->script.steps[node.step].written_at).action);
    Source source = *read.source;
    for (const Read::Field& field : node.as<Read>()->fields) source.columns[field.position].is_fixed = false;
    read.source = std::make_shared<Source>(std::move(source));
  }
}

Learning Fitter::learning() const {
  const Step& step = script_.steps[unfitted_[answers_.size()]];
  Script script = script_;
  const std::size_t end = append_columns(script, step);
  script.flows = {{"columns", end}};
  return {std::get<FittedStep>(step.action),
          detail::build_script(needed_for(std::move(script), {end}), options_.stop).schema("columns")};
}

// Returns the step at which the question ends.
std::size_t Fitter::ask_for_groups(Script& script, std::size_t at) const {
  const std::optional<std::size_t> side = std::ranges::find(to_freeze_, at, &StepToFreeze::step)->side;
  script.steps[at].lists_groups = !side;
  if (!side) return at;
  const Step& step = script_.steps[at];
  const JoinOptions& join = std::get<JoinStep>(step.action).options;
  std::size_t end = step.inputs[*side];
  if (join.how == JoinKind::semi || join.how == JoinKind::anti) {
    std::set<std::string> keys;
    for (const std::string& key : join.right_key.empty() ? join.key : join.right_key) keys.insert(quoted_name(key));
    end = append(script, AggregateStep{{keys.begin(), keys.end()}, {}}, step.label, end);
  }
  return append_output(script, std::string(join_side_names[*side]), end);
}

Graph Fitter::question() const {
  const std::size_t at = unfitted_[answers_.size()];
  const Step& step = script_.steps[at];
  Script script = script_;
  if (!std::holds_alternative<FittedStep>(step.action)) {
    const std::size_t end = ask_for_groups(script, at);
    return detail::build_script(needed_for(std::move(script), {end}), options_.stop);
  }
  std::vector<std::size_t> ends;
  for (std::vector<Step::Action>& actions : learning().questions()) {
    std::size_t end = step.inputs[0];
    for (Step::Action& action : actions) end = append(script, std::move(action), step.label, end);
    ends.push_back(append_output(script, std::to_string(ends.size()), end));
  }
  return detail::build_script(needed_for(std::move(script), ends), options_.stop);
}

void Fitter::answer(Report pass) {
  for (auto& [name, rows] : pass.chunked_tables) pass.tables[name] = std::move(rows).to_table();
  report_.rows_read = pass.rows_read;
  report_.rows_rejected = pass.rows_rejected;
  for (const std::string& note : pass.notes) {
    if (std::ranges::count(pass.remarks, note) + std::ranges::count(report_.notes, note) == 0)
      report_.notes.push_back(note);
  }
  const Step& step = script_.steps[unfitted_[answers_.size()]];
  if (!std::holds_alternative<FittedStep>(step.action)) {
    const Graph asked = question();
    Frozen tables;
    in_step(step.label, [&] { tables = frozen_rows(asked, pass.tables); });
    return adopt(std::move(tables));
  }
  std::vector<Table> tables(pass.tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) tables[i] = std::move(pass.tables.at(std::to_string(i)));
  try {
    adopt(learning().conclude(tables));
  } catch (const DataError& error) {
    throw DataError(step.label.describe() + ": " + error.message(), error.hint());
  }
}

void Fitter::adopt(Learned learned) {
  const std::size_t at = unfitted_[answers_.size()];
  Step& step = script_.steps[at];
  answers_.push_back(learned);
  if (auto* fitted = std::get_if<FittedStep>(&step.action)) {
    fitted->options.learned = report_.steps.emplace_back(step.label.name, std::move(learned)).second;
    fitted->is_rehearsed = false;
  } else {
    step.frozen = std::make_shared<Frozen>(report_.frozen.emplace_back(step.label.name, std::move(learned)).second);
    attach_frozen_tables(script_, at);
  }
  if (is_done()) widen_integers();
}

void Fitter::widen_integers() {
  std::optional<Graph> graph = try_to_build(outputs_);
  if (!graph) graph = try_to_build(outputs_before_models_);
  if (!graph) return;
  // Frozen windows are still windows here, since their results must keep their types.
  const TypedGraph used = bind_script(graph->state()->script).graph;
  const std::map<ColumnId, DType> floats = integers_used_as_floats(used);
  for (const Node& node : used.nodes) {
    const std::size_t place = graph->state()->script.steps[node.step].written_at;
    for (const Read::Field& field : node.as<Read>() != nullptr ? node.as<Read>()->fields : std::vector<Read::Field>()) {
      if (!floats.contains(field.column) || !open_types_.contains({place, used.columns[field.column].name})) continue;
      ReadOptions& options = report_.reads[std::ranges::find(fixed_reads_, place) - fixed_reads_.begin()].second;
      options.fixed[field.position].type.dtype = floats.at(field.column);
    }
  }
}

void Fitter::apply_to(Script& written) const {
  for (const std::size_t at : unfitted_) {
    const Step& step = script_.steps[at];
    Step& original = written.steps[step.written_at];
    original.frozen = step.frozen;
    if (const auto* fitted = std::get_if<FittedStep>(&step.action))
      std::get<FittedStep>(original.action).options = fitted->options;
  }
  for (std::size_t i = 0; i < fixed_reads_.size(); ++i)
    std::get<ReadStep>(written.steps[fixed_reads_[i]].action).options = report_.reads[i].second;
}

bool GraphBuilder::needs_fit() const { return !steps_to_fit(resolve(state_->script, {})).empty(); }

FitReport GraphBuilder::fit(const RunOptions& options, const Tables& inputs) {
  Fitter fitter(resolve(state_->script, {}), options);

  while (!fitter.is_done()) fitter.answer(Plan(fitter.question(), options).run(inputs));
  fitter.apply_to(state_->script);
  return fitter.report();
}

}  // namespace graphynx
