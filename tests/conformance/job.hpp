#pragma once

#include <graphynx/error.hpp>
#include <graphynx/run.hpp>
#include <map>

#include "conformance/report_checks.hpp"
#include "support/sheet.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx::test {

using Files = std::map<std::string, std::string>;

struct Outcome {
  // All that the output folder holds afterwards, by name.
  Files files;
  Report report;
  // Set if bad data stopped the run.
  std::string error;
  std::string hint;

  const std::string& text(const std::string& name = "out.csv") const;
  Sheet sheet(const std::string& name = "out.csv") const;
  Sheet rejects(const Names& columns) const { return sheet("rejects.csv").select(columns); }
  const StepReport& step(const std::string& name) const;
};

// A graph with its own input and output folders, written once and run every way: with tiny and large batches, on one
// thread and on several, and with and without the optimiser. All ways must leave the same bytes.
class Job {
 public:
  explicit Job(std::string device) { options.device = std::move(device); }

  std::filesystem::path input(const std::string& name, const std::string& content);
  // The files are named in1.csv, in2.csv, ...
  Flow read(const std::string& csv, ReadOptions read_options = {});
  Flow read(const Sheet& sheet, ReadOptions read_options = {}) { return read(sheet.csv(), std::move(read_options)); }

  std::filesystem::path output(const std::string& name = "out.csv") const { return folder_.path() / "out" / name; }
  std::filesystem::path rejects() const { return output("rejects.csv"); }
  Files outputs() const;
  // A file that each run finds in the output folder.
  void leave_earlier_output(const std::string& name, const std::string& content) { earlier_[name] = content; }

  // Also checks that the counts add up, and where the steps ran.
  Outcome run(const Placement& placement = {}) const;
  // Expects a DataError.
  Outcome fail() const;

  GraphBuilder builder;
  RunOptions options;
  bool varies_batch_size = true;
  // How far the optimiser may move a float, as it does when it reorders the sums of a network.
  double optimizer_tolerance = 0;

 private:
  std::vector<RunOptions> ways() const;
  Outcome run_once(const Graph& graph, const RunOptions& way) const;

  ScratchFolder folder_;
  Files earlier_;
  int reads_ = 0;
  std::size_t input_bytes_ = 0;
};

// Passes if `text` holds all the `phrases`.
testing::AssertionResult mentions(const std::string& text, const Names& phrases);

}  // namespace graphynx::test
