#pragma once

#include <graphynx/run.hpp>
#include <set>

#include "graph/freezing.hpp"
#include "jobs/learning.hpp"

namespace graphynx {

// Learns one fitted step after another, and freezes the groups between them. For each it asks a question, as a graph,
// and leaves it to the caller to run.
class Fitter {
 public:
  // Of a resolved script. Sources that it lacks are loaded and settled.
  Fitter(Script script, RunOptions options);

  // The places of the steps that have yet to be learned or frozen. Throws PipelineError if there are none.
  static std::vector<std::size_t> unfitted_in(const Script& script);

  bool is_done() const { return answers_.size() == unfitted_.size(); }
  Graph question() const;
  void answer(Report pass);
  // In place of those two, for one of the `answers` of another process.
  void adopt(Learned learned);
  const std::vector<Learned>& answers() const { return answers_; }

  // When it is done.
  const FitReport& report() const { return report_; }
  // Gives the builder's script what was learned.
  void apply_to(Script& written) const;

 private:
  Step& step_written_at(std::size_t place);
  void load(Step& step) const;
  void load_all_that_is_learned_from();
  std::vector<std::size_t> steps_before_models() const;
  std::optional<Graph> try_to_build(const std::vector<std::size_t>& steps);
  Graph rehearse();
  void fix_types(const Graph& rehearsal);
  void check_all_that_is_learned_from();
  Learning learning() const;
  std::size_t ask_for_groups(Script& script, std::size_t at) const;
  void widen_integers();

  Script script_;
  RunOptions options_;
  std::vector<std::size_t> unfitted_;
  std::vector<StepToFreeze> to_freeze_;
  // The steps whose rows someone sees: the writes, and the ends that lead to no other step.
  std::vector<std::size_t> outputs_;
  // The same if the script stopped short of its models.
  std::vector<std::size_t> outputs_before_models_;
  // The columns whose types the user has not declared, by the place of their read in the builder.
  std::set<std::pair<std::size_t, std::string>> open_types_;
  // For each of the report's reads, its place in the builder.
  std::vector<std::size_t> fixed_reads_;
  std::vector<Learned> answers_;
  FitReport report_;
};

}  // namespace graphynx
