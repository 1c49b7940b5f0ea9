#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <graphynx/divided_job.hpp>

#include "formats/csv/slow_path.hpp"
#include "formats/sources.hpp"
#include "graph/builder.hpp"
#include "io/drafts.hpp"
#include "jobs/cluster/divided_plan.hpp"
#include "jobs/cluster/side_files.hpp"
#include "jobs/fitter.hpp"
#include "jobs/graph_state.hpp"
#include "jobs/planning.hpp"
#include "runtime/bad_rows.hpp"

namespace graphynx {

using namespace cluster;

class DividedJob::State {
 public:
  State(const Script& script, const DivisionOptions& options, RunOptions run_options)
      : briefing{.parts = options.parts, .fits = options.fits, .keeps_parts = options.keeps_parts},
        script_(resolve(script, {})),
        options_(std::move(run_options)),
        is_leader_(true) {
    briefing.working_folder = std::filesystem::current_path();
    const std::filesystem::path scratch =
        briefing.working_folder / (options.scratch.empty() ? first_output_folder() : options.scratch) / "graphynx-job";
    briefing.scratch = drafts::parts_beside(scratch, drafts::new_owner());
    load();
    briefing.divided = reads_to_divide(script_, roots());
    side_files = choose_copies(script_, briefing);
    // What a fit would refuse is refused before the survey.
    if (briefing.fits) check_questions();
    briefing.is_surveying = briefing.fits;
    start_round();
    claims_.push_back(drafts::claim_parts(scratch, owner(), audience_for(scratch)));
    for (const Step& step : script_.steps) {
      const auto* write = std::get_if<WriteStep>(&step.action);
      if (write == nullptr || write->table || !briefing.keeps_parts || OutputFile::is_direct(write->path)) continue;
      const std::filesystem::path target = resolve_links(write->path);
      claims_.push_back(drafts::claim_parts(target, owner(), audience_for(target)));
    }
  }

  State(const Script& script, Briefing given, const std::filesystem::path& copies, RunOptions run_options)
      : briefing(std::move(given)), script_(resolve(script, {})), options_(std::move(run_options)) {
    relocate(script_, briefing, copies);
    load();
    start_round();
    if (plan_ && plan_->fingerprint() != briefing.fingerprint)
      throw PipelineError("this worker finds other files or types than the process that started the job",
                          "all must see the same inputs under the same paths, and those must not change meanwhile");
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() = default;

  std::size_t part_count() const { return plan_ ? plan_->part_count() : surveyed_.size(); }
  bool is_done() const { return report || fit_report; }

  bool run_part(std::size_t index) const {
    if (index >= part_count()) throw PipelineError(fmt::format("the round has no part {}", index));
    PartWriter writer(path_of(index));
    const bool goes_on = !plan_ || plan_->run_part(index, writer);
    if (!plan_) {
      const auto& [step, range] = surveyed_[index];
      writer.add(Record::survey, step->written_at,
                 survey_files(*std::get<ReadStep>(step->action).source, range, thread_count(options_), options_.stop));
    }
    writer.publish();
    return goes_on;
  }

  void finish_round() {
    std::vector<PartReader> parts;
    while (parts.size() < part_count() &&
           (parts.empty() || !(parts.back().has(Record::failure) || parts.back().has(Record::failed_guess))))
      parts.emplace_back(path_of(parts.size()));
    plan_ ? finish_run(parts) : finish_survey(parts);
    for (std::size_t index = 0; index < parts.size(); ++index) std::filesystem::remove(path_of(index));
    ++briefing.round;
    start_round();
  }

  Briefing briefing;
  std::vector<std::filesystem::path> side_files;
  std::optional<Report> report;
  std::optional<FitReport> fit_report;

 private:
  std::filesystem::path first_output_folder() const {
    for (const Step& step : script_.steps) {
      const auto* write = std::get_if<WriteStep>(&step.action);
      if (write != nullptr && !briefing.fits && !write->table && !OutputFile::is_direct(write->path))
        return write->path.parent_path();
    }
    return {};
  }

  // Parts hold the rows and the rejects of the inputs, on their way to the outputs.
  Audience audience_for(const std::filesystem::path& scratch) const {
    const std::filesystem::path destination = resolve_links(scratch);
    Audience audience;
    for (const Step& step : script_.steps) {
      const auto* read = std::get_if<ReadStep>(&step.action);
      if (read != nullptr && read->source) narrow_to_readers(audience, *read->source, destination);
      const auto* write = std::get_if<WriteStep>(&step.action);
      if (std::error_code ignored;
          write != nullptr && !OutputFile::is_direct(write->path) && std::filesystem::exists(write->path, ignored))
        audience.narrow_to(write->path, destination);
    }
    return audience;
  }

  std::filesystem::path path_of(std::size_t part) const {
    return briefing.scratch / fmt::format("{}-{}", briefing.round, part);
  }

  std::optional<PartFolders> folders() const {
    if (!briefing.keeps_parts) return {};
    return PartFolders(owner(), briefing.round);
  }

  std::vector<std::size_t> roots() const {
    if (briefing.fits) return Fitter::unfitted_in(script_);
    std::vector<std::size_t> sinks;
    for (std::size_t at = 0; at < script_.steps.size(); ++at) {
      const Step::Action& action = script_.steps[at].action;
      if (std::holds_alternative<WriteStep>(action) || std::holds_alternative<ExpectStep>(action)) sinks.push_back(at);
    }
    return sinks;
  }

  // A fit loads only what comes before its steps.
  void load() {
    if (!briefing.fits) detail::load_script(script_, options_.stop);
    Script needed = briefing.fits ? needed_for(script_, roots()) : Script();
    detail::load_script(needed, options_.stop);
    for (Step& step : needed.steps)
      std::ranges::find(script_.steps, step.written_at, &Step::written_at)->action = std::move(step.action);
    for (const Step& step : script_.steps) {
      const auto* read = std::get_if<ReadStep>(&step.action);
      if (read != nullptr && read->source && !read->source->can_reread())
        throw PipelineError(step.label.describe() + ": a cluster cannot read a pipe or a stream", "save it to a file");
    }
  }

  void check_questions() const {
    // A join with groups of the input needs no shuffle once it is frozen, so those questions are checked in their turn.
    if (!steps_to_freeze(script_).empty()) return;
    Script script = needed_for(script_, roots());
    for (const std::size_t at : Fitter::unfitted_in(script)) {
      std::get<FittedStep>(script.steps[at].action).is_rehearsed = true;
      script.steps.push_back({WriteStep{{}, {}, std::to_string(at)}, script.steps[at].label, {at}});
    }
    if (const std::optional<Graph> graph = detail::bind_unless_unsettled(script)) [[maybe_unused]]
      const DividedPlan checked(*graph, briefing.divided, options_, 1, {});
  }

  void plan_survey() {
    for (const Step& step : script_.steps) {
      if (std::ranges::count(briefing.divided, step.written_at) == 0) continue;
      const Source& source = *std::get<ReadStep>(step.action).source;
      for (const FileRange& range :
           source.is_settled ? std::vector<FileRange>() : ranges_of(source, briefing.parts, false))
        surveyed_.emplace_back(&step, range);
    }
  }

  void settle() {
    for (Step& step : script_.steps) {
      auto* read = std::get_if<ReadStep>(&step.action);
      if (read == nullptr || !read->source || read->source->is_settled) continue;
      const auto surveys = briefing.surveys.find(step.written_at);
      read->source = std::make_shared<Source>(
          surveys != briefing.surveys.end() ? settle_source(*read->source, surveys->second)
                                            : settle_source(*read->source, thread_count(options_), options_.stop));
    }
  }

  // Empty if the types must be settled first, or a fit has no more to learn.
  std::optional<Graph> next_graph() {
    if (!briefing.fits) {
      Script script = script_;
      return detail::bind_unless_unsettled(script);
    }
    if (!fitter_) fitter_.emplace(script_, options_);
    while (fitter_->answers().size() < briefing.learned.size())
      fitter_->adopt(briefing.learned[fitter_->answers().size()]);
    if (!fitter_->is_done()) return fitter_->question();
    fit_report = fitter_->report();
    return {};
  }

  // A round with no parts needs no helpers, and so is finished at once.
  void start_round() {
    plan_.reset();
    surveyed_.clear();
    if (briefing.has_surveyed) settle();
    const std::optional<Graph> graph = briefing.is_surveying || is_done() ? std::nullopt : next_graph();
    if (is_done()) return;
    if (graph) plan_.emplace(*graph, briefing.divided, options_, briefing.parts, folders());
    if (!graph || must_scan(plan_->graph(), true)) {
      plan_.reset();
      briefing.is_surveying = true;
      plan_survey();
    }
    if (!is_leader_) return;
    if (plan_) briefing.fingerprint = plan_->fingerprint();
    if (part_count() == 0) finish_round();
  }

  void finish_survey(const std::vector<PartReader>& parts) {
    for (const PartReader& part : parts)
      part.read([](const PartReader::Entry&) { return true; },
                [&](const PartReader::Entry& entry, std::string_view bytes) {
                  briefing.surveys[entry.subject].emplace_back(bytes);
                });
    briefing.is_surveying = false;
    briefing.has_surveyed = true;
  }

  void finish_run(const std::vector<PartReader>& parts) {
    try {
      Report merged = plan_->merge(parts);
      if (fitter_) {
        fitter_->answer(std::move(merged));
        return briefing.learned.push_back(fitter_->answers().back());
      }
      for (std::string& note :
           failed_guess_ ? changed_types(*failed_guess_, plan_->graph()) : std::vector<std::string>())
        merged.notes.push_back(std::move(note));
      merged.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
      report = std::move(merged);
    } catch (const csv::TypeGuessFailed&) {
      if (briefing.has_surveyed) throw;
      failed_guess_ = plan_->graph();
      briefing.is_surveying = true;
    }
  }

  std::string owner() const { return briefing.scratch.stem().extension().string().substr(1); }

  std::vector<std::shared_ptr<void>> claims_;
  Script script_;
  RunOptions options_;
  bool is_leader_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  // The round in hand is one of these two.
  std::vector<std::pair<const Step*, FileRange>> surveyed_;
  std::optional<DividedPlan> plan_;
  std::optional<Fitter> fitter_;
  std::optional<TypedGraph> failed_guess_;
};

DividedJob::DividedJob(const GraphBuilder& builder, const DivisionOptions& options, RunOptions run_options)
    : state_(std::make_unique<State>(builder.state().script, options, std::move(run_options))) {}

DividedJob::DividedJob(const GraphBuilder& builder, const std::string& briefing, const std::filesystem::path& copies,
                       RunOptions run_options)
    : state_(std::make_unique<State>(builder.state().script, Briefing::unpacked(briefing), copies,
                                     std::move(run_options))) {}

DividedJob::DividedJob(DividedJob&&) noexcept = default;
DividedJob& DividedJob::operator=(DividedJob&&) noexcept = default;
DividedJob::~DividedJob() = default;

std::vector<std::filesystem::path> DividedJob::side_files() const { return state_->side_files; }
std::string DividedJob::briefing() const { return state_->briefing.packed(); }
std::size_t DividedJob::part_count() const { return state_->part_count(); }
bool DividedJob::run_part(std::size_t index) const { return state_->run_part(index); }

void DividedJob::finish_round() {
  if (!state_->is_done()) state_->finish_round();
}

const Report& DividedJob::report() const {
  if (!state_->report) throw PipelineError("the job has not been run to its end");
  return *state_->report;
}

const FitReport& DividedJob::fit_report() const {
  if (!state_->fit_report) throw PipelineError("the job has not been fitted to its end");
  return *state_->fit_report;
}

}  // namespace graphynx
