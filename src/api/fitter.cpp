#include "api/fitter.hpp"

#include <algorithm>

#include "api/graph_state.hpp"
#include "core/errors.hpp"
#include "formats/source_columns.hpp"
#include "formats/sources.hpp"
#include "graph/builder.hpp"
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

}  // namespace

std::vector<std::size_t> Fitter::unfitted_in(const Script& script) {
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at < script.steps.size(); ++at) {
    const auto* fitted = std::get_if<FittedStep>(&script.steps[at].action);
    if (fitted != nullptr && !fitted->options.learned) places.push_back(at);
  }
  if (places.empty())
    throw PipelineError("there is no step to fit",
                        "the fitted steps are impute, standardize, min_max, buckets, codes and one_hot");
  return places;
}

Fitter::Fitter(Script script, RunOptions options)
    : script_(std::move(script)), options_(std::move(options)), unfitted_(unfitted_in(script_)) {
  script_.flows.clear();
  for (Step& step : script_.steps) {
    if (std::holds_alternative<WriteStep>(step.action)) step.action = FromStep{};
  }
  for (const std::size_t at : unfitted_) std::get<FittedStep>(script_.steps[at].action).is_rehearsed = true;
  for (const Step& step : needed_for(script_, unfitted_).steps) load_source(step_written_at(step.written_at));
  fix_types(rehearse());
  check_all_that_is_learned_from();
}

Step& Fitter::step_written_at(std::size_t place) { return *std::ranges::find(script_.steps, place, &Step::written_at); }

void Fitter::load_source(Step& step) const {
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

std::vector<std::size_t> Fitter::steps_before_models() const {
  std::vector<std::size_t> before;
  for (std::size_t at = 0; at < script_.steps.size(); ++at) {
    const Step& step = script_.steps[at];
    const auto is_before = [&](std::size_t input) { return std::ranges::binary_search(before, input); };
    if (!std::holds_alternative<ModelStep>(step.action) && std::ranges::all_of(step.inputs, is_before))
      before.push_back(at);
  }
  before.insert(before.end(), unfitted_.begin(), unfitted_.end());
  return before;
}

// The use of a column has a say in its type, so later steps are heard if they can be bound yet.
Graph Fitter::rehearse() {
  try {
    const std::vector<std::size_t> roots = steps_before_models();
    for (const std::size_t at : roots) load_source(script_.steps[at]);
    return detail::build_script(needed_for(script_, roots), options_.stop);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    return detail::build_script(needed_for(script_, unfitted_), options_.stop);
  }
}

void Fitter::fix_types(const Graph& rehearsal) {
  for (const Node& node : rehearsal.state()->bound.graph.nodes) {
    if (node.as<Read>() == nullptr) continue;
    Step& step = step_written_at(rehearsal.state()->script.steps[node.step].written_at);
    auto& read = std::get<ReadStep>(step.action);
    Source source = *node.as<Read>()->source;
    if (read.options.fixed.empty()) {
      for (SourceColumn& column : source.columns) {
        // It had no values and no step needs numbers of it, so the type must be one that takes whatever comes later.
        if (column.latitude == Latitude::guessed && column.filled_share == 0 && !column.alternatives.empty())
          column.type = DType::text;
        read.options.fixed.push_back({column.name, column.column_type()});
        if (!column.given_marks && column.given_order == 0) add_spelling(column, read.options);
        column.is_fixed = column.latitude != Latitude::declared;
        column.latitude = Latitude::declared;
      }
    }
    read.source = std::make_shared<Source>(std::move(source));
    report_.reads.emplace_back(step.label.name, read.options);
    fixed_reads_.emplace_back(step.written_at, read.options);
  }
}

// A row with a bad cell is then missing from every pass, and not just from those that read its column.
void Fitter::check_all_that_is_learned_from() {
  Script script = script_;
  std::vector<std::size_t> ends;
  for (const std::size_t at : unfitted_) {
    const Step& step = script_.steps[at];
    ends.push_back(append(script, WriteStep{{}, {}, std::to_string(at)}, step.label, append_columns(script, step)));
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
  const Step& step = script_.steps[unfitted_[report_.steps.size()]];
  Script script = script_;
  const std::size_t end = append_columns(script, step);
  script.flows = {{"columns", end}};
  return {std::get<FittedStep>(step.action),
          detail::build_script(needed_for(std::move(script), {end}), options_.stop).schema("columns")};
}

Graph Fitter::question() const {
  const Step& step = script_.steps[unfitted_[report_.steps.size()]];
  Script script = script_;
  std::vector<std::size_t> ends;
  for (std::vector<Step::Action>& actions : learning().questions()) {
    std::size_t end = step.inputs[0];
    for (Step::Action& action : actions) end = append(script, std::move(action), step.label, end);
    ends.push_back(append(script, WriteStep{{}, {}, std::to_string(ends.size())}, step.label, end));
  }
  return detail::build_script(needed_for(std::move(script), ends), options_.stop);
}

void Fitter::answer(Report pass) {
  std::vector<Table> answers(pass.tables.size());
  for (std::size_t i = 0; i < answers.size(); ++i) answers[i] = std::move(pass.tables.at(std::to_string(i)));
  try {
    adopt(learning().conclude(answers));
  } catch (const DataError& error) {
    throw DataError(script_.steps[unfitted_[report_.steps.size()]].label.describe() + ": " + error.message(),
                    error.hint());
  }
  report_.rows_read = pass.rows_read;
  report_.rows_rejected = pass.rows_rejected;
  for (const std::string& note : pass.notes) {
    if (std::ranges::count(pass.remarks, note) + std::ranges::count(report_.notes, note) == 0)
      report_.notes.push_back(note);
  }
}

void Fitter::adopt(Learned learned) {
  Step& step = script_.steps[unfitted_[report_.steps.size()]];
  auto& fitted = std::get<FittedStep>(step.action);
  fitted.options.learned = report_.steps.emplace_back(step.label.name, std::move(learned)).second;
  fitted.is_rehearsed = false;
}

void Fitter::apply_to(Script& written) const {
  for (const std::size_t at : unfitted_) {
    const Step& step = script_.steps[at];
    std::get<FittedStep>(written.steps[step.written_at].action).options = std::get<FittedStep>(step.action).options;
  }
  for (const auto& [place, options] : fixed_reads_) std::get<ReadStep>(written.steps[place].action).options = options;
}

FitReport GraphBuilder::fit(const RunOptions& options, const Tables& inputs) {
  Fitter fitter(resolve(state_->script, {}), options);
  while (!fitter.is_done()) fitter.answer(Plan(fitter.question(), options).run(inputs));
  fitter.apply_to(state_->script);
  return fitter.report();
}

}  // namespace graphynx
