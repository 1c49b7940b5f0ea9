#pragma once

#include <filesystem>
#include <graphynx/file_options.hpp>
#include <graphynx/kernel_step.hpp>
#include <graphynx/step_options.hpp>
#include <graphynx/table.hpp>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

namespace graphynx {

namespace detail {
struct Tape;
struct BuilderState;
struct GraphState;
}  // namespace detail

namespace nn {
class Model;
}

class ArrowInput;
struct RunOptions;

/// The rows that a fit has stored for one step. Each table has a role, such as `right` for that side of a join, and
/// three texts for each column: its name, its type, and its values in base64.
using Frozen = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// Steps are in the order in which they were added, and go by the names that reports give them.
struct FitReport {
  std::vector<std::pair<std::string, Learned>> steps;
  /// For each read of the fit, options that fix its columns and their types, to read new data as that was read.
  std::vector<std::pair<std::string, ReadOptions>> reads;
  /// Of the last pass.
  std::uint64_t rows_read = 0;
  std::uint64_t rows_rejected = 0;
  /// For each join or window whose groups the fit has stored, the argument of `Flow::frozen`.
  std::vector<std::pair<std::string, Frozen>> frozen;
  /// What the user should know about the passes, each note once.
  std::vector<std::string> notes;
};

/// A table in a graph that is being built. Each call adds a step and returns the table after it.
/// Expressions are SQL. Nothing is checked until `GraphBuilder::build`.
class GRAPHYNX_API Flow {
 public:
  /// Expressions, each optionally `as name`, or selectors: `*`, `* exclude (a, b)`, `columns('regex')`.
  Flow select(std::vector<std::string> expressions) const;
  /// Names or selectors.
  Flow drop(std::vector<std::string> columns) const;
  /// Each old name, then its new one.
  Flow rename(NamedList names) const;
  /// Adds or replaces columns, in order: each sees those before it. An expression with a selector in it, as in
  /// `{"log_{}", "ln(columns('^x'))"}`, stands for one for each column, whose name replaces the `{}`.
  Flow derive(NamedList columns) const;
  Flow derive(std::string name, std::string expression) const;
  Flow filter(std::string condition) const;
  Flow expect(ExpectOptions options) const;
  Flow limit(std::uint64_t rows, std::uint64_t offset = 0) const;
  Flow sample(SampleOptions options) const;
  /// One row for each key, or for each different row if `by` is empty.
  Flow distinct(std::vector<std::string> by = {}, Keep keep = Keep::first) const;
  /// A row for each element of a list, which takes the list's place. No elements give a null, or else no row.
  Flow explode(std::string column, bool keep_empty = true) const;
  /// The rows of the other flow after these. Columns are matched by name.
  Flow concat(const Flow& other, ColumnPolicy columns = ColumnPolicy::same) const;
  /// The same with the flows of these names.
  Flow concat_all(std::vector<std::string> others, ColumnPolicy columns = ColumnPolicy::same) const;
  /// As `derive`, with aggregates and functions such as `lag` over each row's neighbours.
  Flow window(WindowOptions options, NamedList values) const;
  /// A step whose values `GraphBuilder::fit` learns from the data. `columns` are names or selectors.
  Flow fitted(Fitting fitting, std::vector<std::string> columns, FitOptions options = {}) const;
  Flow join(const Flow& right, JoinOptions options) const;
  /// Joins with the flow of that name, which may be defined later.
  Flow join(std::string right, JoinOptions options) const;
  /// `by` is as for `select`. `values` are expressions over aggregates.
  Flow aggregate(std::vector<std::string> by, NamedList values) const;
  /// Expressions, each optionally `desc` and `nulls first`. Equal rows keep their order.
  Flow sort(std::vector<std::string> keys) const;
  /// Packs values into one `[rows, n]` column.
  Flow tensor(std::string name, std::vector<TensorValue> values, TensorOptions options = {}) const;
  /// Scores each row, and adds the model's outputs as columns. The file is any that `nn::Model::load` takes.
  Flow model(std::filesystem::path path, ModelOptions options = {}) const;
  Flow model(const nn::Model& model, ModelOptions options = {}) const;
  /// Runs your own code over batches of rows, and adds its outputs as columns.
  Flow kernel(KernelCode code, KernelOptions options) const;
  Flow kernel(std::filesystem::path path, KernelOptions options) const;
  /// The same with a function on the CPU, over columns of any type. Threads call it at the same time. It may replace
  /// an output by another column of that type and length.
  Flow call(BatchFunction function, std::vector<std::string> inputs, Schema outputs) const;
  /// Adds or replaces a column by a map or a zip of <graphynx/kernel.hpp>, which fuses with the steps around it. Each
  /// argument is an expression, and is cast to the operation's type. A null gives a null.
  template <class Operation>
  Flow apply(const Operation& operation, std::string name, std::vector<std::string> arguments,
             const typename Operation::Params& params) const {
    return apply_tape(operation.name.view(), trace_step(operation, params), Operation::inputs, std::move(name),
                      std::move(arguments));
  }
  template <class Operation>
  Flow apply(const Operation& operation, std::string name, std::vector<std::string> arguments) const {
    static_assert(std::is_empty_v<typename Operation::Params>, "this kernel has parameters, so give it their values");
    return apply(operation, std::move(name), std::move(arguments), {});
  }
  /// Writes the format that the path's extension names, or else CSV. `-` is standard output.
  Flow write(std::filesystem::path path, WriteOptions options = {}) const;
  /// Keeps the rows in memory, as `Report::tables[name]`.
  Flow output(std::string name) const;

  /// Names this flow, for `from`, `join` and messages. Its steps become `name.1`, `name.2`, ...
  Flow as(std::string name) const;
  /// Pins the last step to a device, such as "cpu" or "cuda:0".
  Flow on(std::string device) const;
  /// Gives the last step the groups that an earlier fit stored, in place of those of the rows at hand.
  Flow frozen(Frozen tables) const;
  /// Keeps a fit from storing the groups of the last step, so that each run works them out from its own rows.
  Flow unfrozen() const { return frozen({}); }
  /// Says where the last step was written, such as "job.yaml:12", for messages.
  Flow at(std::string location) const;

 private:
  friend class GraphBuilder;
  Flow(std::shared_ptr<detail::BuilderState> builder, std::size_t step);
  Flow apply_tape(std::string_view kernel, const detail::Tape& tape, int inputs, std::string name,
                  std::vector<std::string> arguments) const;

  std::shared_ptr<detail::BuilderState> builder_;
  std::size_t step_;
};

/// A checked, typed, immutable graph. Copies are cheap, and threads may share one.
class GRAPHYNX_API Graph {
 public:
  /// The columns at the end of a named flow.
  Schema schema(std::string_view flow) const;
  /// The same graph with types that no row can change. If a guess could still be wrong, this reads the inputs once.
  Graph settled(const RunOptions& options) const;

  explicit Graph(std::shared_ptr<const detail::GraphState> state) : state_(std::move(state)) {}
  const std::shared_ptr<const detail::GraphState>& state() const { return state_; }

 private:
  std::shared_ptr<const detail::GraphState> state_;
};

class GRAPHYNX_API GraphBuilder {
 public:
  GraphBuilder();

  /// Reads CSV, JSON, Parquet, Arrow IPC or `.npy`. The path may be a glob or a folder.
  Flow read(std::filesystem::path path, ReadOptions options = {});
  /// Reads several files, one after another. Their columns are matched by name.
  Flow read_all(std::vector<std::filesystem::path> paths, ReadOptions options = {});
  /// Reads rows from memory, as if they were in an Arrow file. Options that only text has are ignored.
  Flow read(const ArrowInput& rows, ReadOptions options = {});
  /// A table that each run is given under that name.
  Flow input(std::string name, Schema schema);
  /// Continues the flow of that name, which may be defined later.
  Flow from(std::string flow);

  /// Learns each fitted step that has no values yet, and freezes the groups of the input that are joined back to it.
  /// Each takes a pass over the input, and is kept for `build`. Nothing is written but rejects, and no later step runs.
  FitReport fit(const RunOptions& options, const Tables& inputs = {});
  /// Whether there is anything for `fit` to learn or to freeze. This reads no file.
  bool needs_fit() const;

  /// Samples the inputs, loads the models and checks every step. Throws PipelineError, naming the step.
  /// It may wait for a pipe, or scan a file whose sample cannot tell a type. `stop` ends that with Cancelled.
  Graph build(const std::stop_token& stop = {}) const;
  /// Builds one flow and what it needs. If that flow writes nothing, it goes to standard output.
  Graph build(std::string_view flow, const std::stop_token& stop = {}) const;

  const detail::BuilderState& state() const { return *state_; }
  detail::BuilderState& state() { return *state_; }

 private:
  std::shared_ptr<detail::BuilderState> state_;
};

}  // namespace graphynx
