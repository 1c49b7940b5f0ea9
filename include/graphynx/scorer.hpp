#pragma once

#include <future>
#include <graphynx/arrow.hpp>
#include <graphynx/run.hpp>

namespace graphynx {

struct ScorerOptions {
  /// The flow to serve, unless only one leads to no other. Each call's rows take the place of the `input` or the `read`
  /// that it starts with. Its writes are left out, and of an `expect` only the rules on rows apply.
  std::string flow = {};
  /// As for `select`. All of the flow's, unless given.
  std::vector<std::string> columns = {};
  /// On CUDA, HIP or OpenCL, the numbers of a result stay there: see <graphynx/resident.hpp>.
  bool resident = false;
  /// Allows steps that make a row's result depend on other rows, such as a window. They then see each request alone,
  /// and so do not give what a batch run gives. Without this option such a flow is refused.
  bool within_request = false;
};

struct Scores {
  Table rows;
  /// For each of those, the index of the row of the request that it came from. Empty after an aggregate or a concat.
  std::vector<std::uint64_t> index;
  /// In the order of the request, with the columns of `Scorer::bad_row_schema`.
  Table bad_rows;
  /// The columns with values in this request that were none of a model's categories.
  std::vector<UnmatchedReport> unmatched = {};
};

/// A flow that is ready for requests: its side tables are read, and its weights and kernels are loaded. A call reads no
/// file, and runs on the caller's thread. Copies are cheap, and any number of threads may call one at once.
class GRAPHYNX_API Scorer {
 public:
  /// `RunOptions::threads` is the number of threads for `score_async`.
  explicit Scorer(const GraphBuilder& builder, const ScorerOptions& options = {}, RunOptions run_options = {});

  /// That of the `input`, or those columns of the `read` that are used or declared.
  const Schema& input_schema() const;
  const Schema& output_schema() const;
  /// `index`, a u64, and the texts `step`, `column` and `reason`.
  static const Schema& bad_row_schema();
  /// What the user should know about the side tables and models.
  const std::vector<std::string>& notes() const;

  /// The columns are those of `input_schema`, in its order.
  Scores score(const Table& request) const;
  /// Columns are found by name and converted. A value that does not fit makes a bad row.
  Scores score(const ArrowInput& request) const;

  std::future<Scores> score_async(Table request) const;
  /// `done` is called on one of the scorer's threads, with a future that is ready, and must not throw. Requests that
  /// wait are still served when the last copy of the scorer goes.
  void score_async(Table request, std::function<void(std::future<Scores>)> done) const;

  std::string explain(ExplainFormat format = ExplainFormat::text) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace graphynx
