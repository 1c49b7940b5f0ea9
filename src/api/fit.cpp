#include <algorithm>
#include <graphynx/run.hpp>

#include "api/graph_state.hpp"
#include "api/learning.hpp"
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

class Fitter {
 public:
  Fitter(Script script, const RunOptions& options) : script_(std::move(script)), options_(options) {
    script_.flows.clear();
    for (std::size_t at = 0; at < script_.steps.size(); ++at) {
      Step::Action& action = script_.steps[at].action;
      if (std::holds_alternative<WriteStep>(action)) action = FromStep{};
      if (auto* fitted = std::get_if<FittedStep>(&action); fitted != nullptr && !fitted->options.learned) {
        fitted->is_rehearsed = true;
        unfitted_.push_back(at);
      }
    }
    if (unfitted_.empty())
      throw PipelineError("there is no step to fit",
                          "the fitted steps are impute, standardize, min_max, buckets, codes and one_hot");
  }

  FitReport run(const Tables& inputs, Script& written) {
    for (const Step& step : needed_for(script_, unfitted_).steps) load_source(step_written_at(step.written_at));
    fix_types(rehearse());
    check_all_that_is_learned_from();
    for (const std::size_t at : unfitted_) learn(script_.steps[at], inputs);
    for (const std::size_t at : unfitted_) {
      const Step& step = script_.steps[at];
      std::get<FittedStep>(written.steps[step.written_at].action).options = std::get<FittedStep>(step.action).options;
    }
    for (const auto& [place, options] : fixed_reads_) std::get<ReadStep>(written.steps[place].action).options = options;
    return std::move(report_);
  }

 private:
  Step& step_written_at(std::size_t place) { return *std::ranges::find(script_.steps, place, &Step::written_at); }

  void load_source(Step& step) const {
    auto* read = std::get_if<ReadStep>(&step.action);
    if (read == nullptr || read->source) return;
    in_step(step.label, [&] {
      Source source = sniff_source(*read);
      if (!source.can_reread())
        throw PipelineError("a fit reads its input more than once, so that cannot be a pipe",
                            "save it to a file first");
      if (!source.is_settled) source = settle_source(std::move(source), thread_count(options_), options_.stop);
      read->source = std::make_shared<Source>(std::move(source));
    });
  }

  std::vector<std::size_t> steps_before_models() const {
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
  Graph rehearse() {
    try {
      const std::vector<std::size_t> roots = steps_before_models();
      for (const std::size_t at : roots) load_source(script_.steps[at]);
      return detail::build_script(needed_for(script_, roots));
    } catch (const Cancelled&) {
      throw;
    } catch (const Error&) {
      return detail::build_script(needed_for(script_, unfitted_));
    }
  }

  void fix_types(const Graph& rehearsal) {
    for (const Node& node : rehearsal.state()->bound.graph.nodes) {
      if (node.as<Read>() == nullptr) continue;
      Step& step = step_written_at(rehearsal.state()->script.steps[node.step].written_at);
      auto& read = std::get<ReadStep>(step.action);
      Source source = *node.as<Read>()->source;
      if (read.options.fixed.empty()) {
        for (SourceColumn& column : source.columns) {
          read.options.fixed.emplace_back(column.name, column.type);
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

  // Adds a step that selects the columns of a fitted one.
  static std::size_t append_columns(Script& script, const Step& step) {
    return append(script, SelectStep{std::get<FittedStep>(step.action).columns}, step.label, step.inputs[0]);
  }

  // A row with a bad cell is then missing from every pass, and not just from those that read its column.
  void check_all_that_is_learned_from() {
    Script script = script_;
    std::vector<std::size_t> ends;
    for (const std::size_t at : unfitted_) {
      const Step& step = script_.steps[at];
      ends.push_back(append(script, WriteStep{{}, {}, std::to_string(at)}, step.label, append_columns(script, step)));
    }
    const Graph graph = detail::build_script(needed_for(std::move(script), ends));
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

  Schema columns_of(const Step& step) const {
    Script script = script_;
    const std::size_t end = append_columns(script, step);
    script.flows = {{"columns", end}};
    return detail::build_script(needed_for(std::move(script), {end})).schema("columns");
  }

  void learn(Step& step, const Tables& inputs) {
    auto& fitted = std::get<FittedStep>(step.action);
    const Learning learning(fitted, columns_of(step));
    Script script = script_;
    std::vector<std::size_t> ends;
    for (std::vector<Step::Action>& question : learning.questions()) {
      std::size_t end = step.inputs[0];
      for (Step::Action& action : question) end = append(script, std::move(action), step.label, end);
      ends.push_back(append(script, WriteStep{{}, {}, std::to_string(ends.size())}, step.label, end));
    }
    Report pass = Plan(detail::build_script(needed_for(std::move(script), ends)), options_).run(inputs);
    std::vector<Table> answers;
    answers.reserve(ends.size());
    while (answers.size() < ends.size()) answers.push_back(std::move(pass.tables.at(std::to_string(answers.size()))));
    try {
      fitted.options.learned = report_.steps.emplace_back(step.label.name, learning.conclude(answers)).second;
    } catch (const DataError& error) {
      throw DataError(step.label.describe() + ": " + error.message(), error.hint());
    }
    fitted.is_rehearsed = false;
    report_.rows_read = pass.rows_read;
    report_.rows_rejected = pass.rows_rejected;
  }

  Script script_;
  const RunOptions& options_;
  std::vector<std::size_t> unfitted_;
  std::vector<std::pair<std::size_t, ReadOptions>> fixed_reads_;
  FitReport report_;
};

}  // namespace

FitReport GraphBuilder::fit(const RunOptions& options, const Tables& inputs) {
  return Fitter(resolve(state_->script, {}), options).run(inputs, state_->script);
}

}  // namespace graphynx
