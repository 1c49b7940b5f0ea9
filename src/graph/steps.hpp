#pragma once

#include <graphynx/error.hpp>
#include <graphynx/graph.hpp>
#include <map>
#include <variant>

#include "graph/source.hpp"

// Steps as the user wrote them: text, with nothing checked.
namespace graphynx {

struct LoadedModel;
struct TracedFunction;

// The descriptor of each kind of step, which its file in graph/steps defines.
template <class Options>
struct StepKind;

struct ReadStep {
  static const StepKind<ReadStep> kind;

  std::vector<std::filesystem::path> paths;
  ReadOptions options;
  // Filled in before binding.
  std::shared_ptr<const Source> source = {};
  // Set if it reads the caller's memory, of which the one path is the name.
  std::shared_ptr<const StoredTable> table = {};
  // What has been put before the user's paths, and is left out of messages and rejects.
  std::string unshown_folder = {};
  // The user did not write it. It reads a table that a fit has stored for another step.
  bool is_frozen = false;
};

ReadStep read_of(const ArrowInput& rows, ReadOptions options);

struct InputStep {
  static const StepKind<InputStep> kind;

  std::string name;
  Schema schema;
};

struct FromStep {
  static const StepKind<FromStep> kind;
};

struct SelectStep {
  static const StepKind<SelectStep> kind;

  std::vector<std::string> items;
};

struct DeriveStep {
  static const StepKind<DeriveStep> kind;

  NamedList columns;
};

struct ApplyStep {
  static const StepKind<ApplyStep> kind;

  std::shared_ptr<const TracedFunction> function;
  std::string name;
  std::vector<std::string> arguments;
};

struct FilterStep {
  static const StepKind<FilterStep> kind;

  std::string condition;
};

struct JoinStep {
  static const StepKind<JoinStep> kind;

  JoinOptions options;
};

struct AggregateStep {
  static const StepKind<AggregateStep> kind;

  std::vector<std::string> by;
  NamedList values;
};

struct SortStep {
  static const StepKind<SortStep> kind;

  std::vector<std::string> keys;
};

struct DropStep {
  static const StepKind<DropStep> kind;

  std::vector<std::string> columns;
};

struct RenameStep {
  static const StepKind<RenameStep> kind;

  NamedList names;
};

struct ExpectStep {
  static const StepKind<ExpectStep> kind;

  ExpectOptions options;
};

struct LimitStep {
  static const StepKind<LimitStep> kind;

  u64 rows;
  u64 offset;
};

struct SampleStep {
  static const StepKind<SampleStep> kind;

  SampleOptions options;
};

struct DistinctStep {
  static const StepKind<DistinctStep> kind;

  std::vector<std::string> by;
  Keep keep;
};

struct ExplodeStep {
  static const StepKind<ExplodeStep> kind;

  std::string column;
  bool keeps_empty;
};

struct ConcatStep {
  static const StepKind<ConcatStep> kind;

  ColumnPolicy columns;
};

struct WindowStep {
  static const StepKind<WindowStep> kind;

  WindowOptions options;
  NamedList values;
};

struct FittedStep {
  static const StepKind<FittedStep> kind;

  Fitting fitting;
  std::vector<std::string> columns;
  FitOptions options;
  // It is bound with made-up values, to learn the types that the graph gives its inputs.
  bool is_rehearsed = false;
};

struct TensorStep {
  static const StepKind<TensorStep> kind;

  std::string name;
  std::vector<TensorValue> values;
  TensorOptions options;
};

struct ModelStep {
  static const StepKind<ModelStep> kind;

  std::filesystem::path path;
  ModelOptions options;
  // Filled in before binding.
  std::shared_ptr<const LoadedModel> model = {};
};

struct KernelStep {
  static const StepKind<KernelStep> kind;

  struct Version {
    std::filesystem::path path;
    // That of a file is filled in before binding.
    std::shared_ptr<const std::string> code = {};
    bool is_file = true;
  };
  std::vector<Version> versions;
  BatchFunction function;
  KernelOptions options;
  // Its inputs stay as they are, and its columns need not be numbers.
  bool takes_any_type = false;

  // The first with one of these extensions, or null.
  const Version* find(std::span<const std::string_view> extensions) const;
};

struct WriteStep {
  static const StepKind<WriteStep> kind;

  std::filesystem::path path;
  WriteOptions options;
  // The rows go to the caller under this name, and not to a file.
  std::optional<std::string> table = {};
};

// How messages and reports refer to a step.
struct StepLabel {
  std::string name;
  std::string_view kind;
  std::string location = {};

  // "job.yaml:12: step scored.3 (derive)"
  std::string describe() const;
};

struct Step {
  // In the order of the manual.
  using Action =
      std::variant<ReadStep, FromStep, InputStep, SelectStep, DeriveStep, FilterStep, DropStep, RenameStep, ExpectStep,
                   LimitStep, SampleStep, DistinctStep, ExplodeStep, ConcatStep, JoinStep, AggregateStep, WindowStep,
                   FittedStep, SortStep, TensorStep, ModelStep, KernelStep, ApplyStep, WriteStep>;

  Action action;
  StepLabel label;
  // Earlier steps. In a builder, a flow given by name is still missing here.
  std::vector<std::size_t> inputs = {};
  std::vector<std::string> named_inputs = {};
  std::string device = {};
  // Its place in the builder.
  std::size_t written_at = 0;
  // What a fit has stored for it. With no tables, the user has said that a fit must store none.
  std::shared_ptr<const Frozen> frozen = {};
  // A fit is asking for the groups of its windows, which become outputs.
  bool lists_groups = false;
};

using FlowEnds = std::vector<std::pair<std::string, std::size_t>>;

// Steps and the flows that end at them.
struct Script {
  std::vector<Step> steps;
  FlowEnds flows;
  // Those that the steps were read from.
  std::vector<std::filesystem::path> pipeline_files;
};

// Names the steps, resolves named inputs, refuses cycles, and puts each step after its inputs. With a `flow`, keeps
// only what that flow needs. Each frozen table becomes a read, and the steps that only fed it are left out.
Script resolve(Script script, std::optional<std::string_view> flow);
// Of a resolved script, these steps and what they need, with each after its inputs.
Script needed_for(Script script, const std::vector<std::size_t>& roots);

// Runs `work`, putting the step's name before any PipelineError.
template <class Work>
void in_step(const StepLabel& label, const Work& work) {
  try {
    work();
  } catch (const PipelineError& error) {
    throw PipelineError(label.describe() + ": " + error.message(), error.hint());
  }
}

}  // namespace graphynx
