#pragma once

#include <cstdint>
#include <functional>
#include <graphynx/graph.hpp>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphynx {

struct Progress {
  /// Bytes of the input files as stored, so compressed ones count as compressed.
  std::uint64_t bytes_done = 0;
  std::uint64_t bytes_total = 0;
  std::uint64_t rows_read = 0;
  std::uint64_t rows_rejected = 0;
};

struct RunOptions {
  /// "auto", "cpu", or a back end and an index, such as "cuda:0".
  std::string device = "auto";
  /// A step that its device declines is an error, and is not moved to the CPU.
  bool strict = false;
  /// 0 is one per core. With 1, everything runs on the calling thread.
  unsigned threads = 0;
  /// Bytes of input per batch; 0 lets the device choose. Results never depend on it.
  std::size_t batch_bytes = 0;
  /// In bytes. Sorts, groups, windows and joins spill to disk to stay below it. 0 is half of the machine's memory,
  /// or of its container's limit.
  std::size_t memory_limit = 0;
  /// False switches off the rewrites that make a run faster. A model's scores may then differ in their last bits.
  bool optimize = true;
  /// If set, a Chrome trace of the run is written here.
  std::filesystem::path trace = {};
  /// Files of the caller's own, each with its name for messages, such as "the log". To read or write one is an error.
  std::vector<std::pair<std::filesystem::path, std::string>> reserved_files = {};
  /// Called as batches finish, from any of the run's threads, one call at a time.
  std::function<void(const Progress&)> on_progress = {};
  /// A stop request ends the run with `Cancelled` and leaves no output.
  std::stop_token stop = {};
  /// A run that succeeds has synced its files and their folders to the disk. False leaves that to the system.
  bool sync = true;
  /// The rows of `output` steps come as `Report::chunked_tables`, which saves copying them together into `tables`.
  bool chunked_results = false;
};

struct StepReport {
  std::string name;
  /// "read", "join", ...
  std::string kind;
  std::string device;
  std::uint64_t rows_in = 0;
  std::uint64_t rows_out = 0;
  /// Bad rows that left the flow at this step.
  std::uint64_t rows_rejected = 0;
};

/// Steps that ran fused, and so can only be timed together.
struct StageReport {
  std::string device;
  std::vector<std::string> steps;
  /// Added up over all threads. It leaves out reading the input and writing the outputs.
  double thread_seconds = 0;
};

struct OutputReport {
  std::filesystem::path path;
  std::uint64_t rows = 0;
};

/// Values of one column that are none of the categories that a model has stored.
struct UnmatchedReport {
  std::string step;
  std::string column;
  std::uint64_t values = 0;
};

struct Report {
  /// The device that was asked for, or that "auto" chose.
  std::string device;
  unsigned threads = 0;
  double seconds = 0;
  /// Records of all inputs, bad ones included.
  std::uint64_t rows_read = 0;
  std::uint64_t rows_rejected = 0;
  std::uint64_t rows_written = 0;
  /// Records that the fast path handed to the careful reader.
  std::uint64_t rows_on_slow_path = 0;
  /// Titles, comments, and lines that are blank or hold only delimiters.
  std::uint64_t lines_skipped = 0;
  /// After decompression.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_from_device = 0;
  /// Every step as it was written, fused or not.
  std::vector<StepReport> steps;
  std::vector<StageReport> stages;
  std::vector<OutputReport> outputs;
  /// Of the `output` steps.
  Tables tables;
  std::map<std::string, Schema, std::less<>> schemas;
  /// The rejects files.
  std::vector<OutputReport> rejects;
  /// What the user should know, such as a column whose type was widened.
  std::vector<std::string> notes;
  /// The notes that only tell of work that was saved, such as row groups that a filter ruled out. Python gives a
  /// warning for each of the other notes.
  std::vector<std::string> remarks;
  /// Only the columns that had any. Each has a note too.
  std::vector<UnmatchedReport> unmatched;
  /// In place of `tables`, with `RunOptions::chunked_results`.
  std::map<std::string, ChunkedTable, std::less<>> chunked_tables;
};

enum class ExplainFormat : std::uint8_t { text, dot, html };

/// A graph that is optimised, placed and fused. It is immutable, and each run owns its state.
class GRAPHYNX_API Plan {
 public:
  explicit Plan(const Graph& graph, RunOptions options = {});

  /// Takes a table for each `input` step. Outputs appear together, and only if the run succeeds.
  Report run(const Tables& inputs = {}) const;
  /// Types, fusion, placement with reasons, and transfers.
  std::string explain(ExplainFormat format = ExplainFormat::text) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Plans and runs.
GRAPHYNX_API Report run(const Graph& graph, RunOptions options = {});

/// Writes a file of the caller's own as a run writes an output: whole or not at all, through any link, and with the
/// owner and permissions of the file that it replaces. Throws IoError.
GRAPHYNX_API void write_output(const std::filesystem::path& path, std::string_view bytes, bool sync = true);

/// For a process that is about to end, and cannot wait for its runs to notice a stop request: removes their unfinished
/// outputs. Any run that then makes or publishes a file waits for ever.
GRAPHYNX_API void abandon_outputs();

}  // namespace graphynx
