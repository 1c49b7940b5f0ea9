#pragma once

#include <mutex>

#include "formats/decoding.hpp"
#include "jobs/serving/served_graph.hpp"
#include "jobs/serving/session.hpp"

namespace graphynx::serving {

// All that a Scorer has but its threads.
class Service {
 public:
  Service(Script script, const ScorerOptions& options, RunOptions run_options);

  const Schema& input() const { return served_.input; }
  const Schema& output() const { return served_.output; }
  const std::vector<std::string>& notes() const { return fixed_->notes(); }
  const PhysicalPlan& plan() const { return *plan_; }

  // `bad` has the rows that are known to be bad already.
  Scores score(const Table& given, BadPlaces bad) const;
  Scores score(const StoredTable& given, const std::string& name) const;

 private:
  std::optional<Table> with_floats(const Table& request) const;
  std::optional<Table> with_nulls(const Table& request) const;
  void check(const Table& request, BadPlaces& bad) const;
  void serve_in_session(const Table& request, Answer& answer) const;
  void serve_in_run(const Table& request, Answer& answer) const;
  Table merged(std::vector<Table> parts) const;
  Table bad_row_table(std::vector<BadRow> rows) const;

  ServedGraph served_;
  // By column of a request, the values that stand for null.
  std::vector<std::vector<Scalar>> null_values_;
  RunOptions options_;
  std::unique_ptr<const PhysicalPlan> plan_;
  NodeId input_node_ = 0;
  bool is_resident_ = false;
  std::optional<FixedWork> fixed_;
  // Set if a session will do.
  const Phase* phase_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Session>> idle_sessions_;
};

}  // namespace graphynx::serving
