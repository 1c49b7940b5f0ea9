#include "conformance/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "support/reference_csv.hpp"

namespace graphynx::test {
namespace {

namespace fs = std::filesystem;

// Each batch costs a round trip to the device, so the tiny batches of a large input are less tiny.
constexpr std::size_t most_batches = 600;

std::string describe(const RunOptions& way) {
  return fmt::format("batch_bytes {}, threads {}, optimize {}", way.batch_bytes, way.threads, way.optimize);
}

void expect_same_outcome(const Outcome& outcome, const Outcome& first, double tolerance = 0) {
  EXPECT_EQ(outcome.error, first.error);
  EXPECT_EQ(outcome.files.size(), first.files.size());
  for (const auto& [name, content] : first.files) {
    EXPECT_TRUE(tolerance == 0 ? same(outcome.text(name), content)
                               : near(outcome.sheet(name), first.sheet(name), tolerance))
        << "in " << name;
  }
  EXPECT_EQ(outcome.report.rows_read, first.report.rows_read);
  EXPECT_EQ(outcome.report.rows_rejected, first.report.rows_rejected);
  EXPECT_EQ(outcome.report.rows_written, first.report.rows_written);
  EXPECT_EQ(outcome.report.lines_skipped, first.report.lines_skipped);
}

}  // namespace

const std::string& Outcome::text(const std::string& name) const {
  if (!files.contains(name)) throw std::runtime_error("the run left no " + name + "; " + error);
  return files.at(name);
}

Sheet Outcome::sheet(const std::string& name) const { return read_csv(text(name)).table; }

const StepReport& Outcome::step(const std::string& name) const {
  const auto found = std::ranges::find(report.steps, name, &StepReport::name);
  if (found == report.steps.end()) throw std::runtime_error("the report has no step " + name);
  return *found;
}

fs::path Job::input(const std::string& name, const std::string& content) {
  input_bytes_ += content.size();
  return folder_.write(name, content);
}

Flow Job::read(const std::string& csv, ReadOptions read_options) {
  return builder.read(input(fmt::format("in{}.csv", ++reads_), csv), std::move(read_options));
}

Files Job::outputs() const {
  Files files;
  std::error_code no_folder;
  for (const fs::path& path : fs::directory_iterator(output(""), no_folder)) {
    files[path.filename()] = (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
  }
  return files;
}

std::vector<RunOptions> Job::ways() const {
  std::vector<RunOptions> all;
  const auto add = [&](std::size_t batch_bytes, unsigned threads, bool optimize) {
    RunOptions& way = all.emplace_back(options);
    way.batch_bytes = batch_bytes == 0 ? 0 : std::max(batch_bytes, input_bytes_ / most_batches);
    way.threads = threads;
    way.optimize = optimize;
  };
  add(0, 3, true);
  add(0, 1, false);
  if (varies_batch_size) {
    add(64, 1, true);
    add(101, 3, false);
    add(4096, 3, true);
  }
  return all;
}

Outcome Job::run_once(const Graph& graph, const RunOptions& way) const {
  fs::remove_all(output(""));
  for (const auto& [name, content] : earlier_) folder_.write(output(name), content);
  Outcome outcome;
  try {
    outcome.report = graphynx::run(graph, way);
  } catch (const DataError& error) {
    outcome.error = error.message();
    outcome.hint = error.hint();
  }
  outcome.files = outputs();
  return outcome;
}

Outcome Job::run(const Placement& placement) const {
  const Graph graph = builder.build();
  std::map<bool, Outcome> first_by_optimizer;
  std::uint64_t most_slow_rows = 0;
  for (const RunOptions& way : ways()) {
    SCOPED_TRACE(describe(way));
    const Outcome outcome = run_once(graph, way);
    if (!outcome.error.empty()) throw DataError(outcome.error, describe(way));
    expect_counts_add_up(outcome.report, way.optimize);
    expect_placement(outcome.report, options.device,
                     is_webgpu(options.device) ? allow_for_webgpu(placement, outcome.report, Plan(graph, way).explain())
                                               : placement);
    const auto [first, is_first] = first_by_optimizer.try_emplace(way.optimize, outcome);
    if (!is_first) expect_same_outcome(outcome, first->second);
    most_slow_rows = std::max(most_slow_rows, outcome.report.rows_on_slow_path);
  }
  Outcome optimized = first_by_optimizer.at(true);
  SCOPED_TRACE("without the optimiser");
  expect_same_outcome(first_by_optimizer.at(false), optimized, optimizer_tolerance);
  // A bound on the slow path must hold for the worst way.
  optimized.report.rows_on_slow_path = most_slow_rows;
  return optimized;
}

Outcome Job::fail() const {
  const Graph graph = builder.build();
  std::optional<Outcome> first;
  for (RunOptions way : ways()) {
    SCOPED_TRACE(describe(way));
    // A failed run has no report to say where its steps ran.
    way.strict = !is_webgpu(options.device);
    const Outcome outcome = run_once(graph, way);
    EXPECT_NE(outcome.error, "") << "the run succeeded";
    EXPECT_NE(outcome.hint, "") << "no remedy is given for: " << outcome.error;
    if (!first) first = outcome;
    expect_same_outcome(outcome, *first);
  }
  return *first;
}

testing::AssertionResult mentions(const std::string& text, const Names& phrases) {
  for (const std::string& phrase : phrases) {
    if (text.find(phrase) == std::string::npos)
      return testing::AssertionFailure() << "`" << phrase << "` is not in: " << text;
  }
  return testing::AssertionSuccess();
}

}  // namespace graphynx::test
