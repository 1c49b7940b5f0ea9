#pragma once

#include <graphynx/error.hpp>
#include <graphynx/graph.hpp>
#include <map>
#include <variant>

#include "graph/source.hpp"

// Steps as the user wrote them: text, with nothing checked.
namespace graphynx {

class TensorGraph;
struct TracedFunction;

struct ReadStep {
  std::vector<std::filesystem::path> paths;
  ReadOptions options;
  // Filled in before binding.
  std::shared_ptr<const Source> source = {};
};
struct InputStep {
  std::string name;
  Schema schema;
};
struct FromStep {};
struct SelectStep {
  std::vector<std::string> items;
};
struct DeriveStep {
  NamedList columns;
};
struct ApplyStep {
  std::shared_ptr<const TracedFunction> function;
  std::string name;
  std::vector<std::string> arguments;
};
struct FilterStep {
  std::string condition;
};
struct JoinStep {
  JoinOptions options;
};
struct AggregateStep {
  std::vector<std::string> by;
  NamedList values;
};
struct SortStep {
  std::vector<std::string> keys;
};
struct TensorStep {
  std::string name;
  std::vector<TensorValue> values;
  TensorOptions options;
};
struct ModelStep {
  std::filesystem::path path;
  ModelOptions options;
  // Filled in before binding.
  std::shared_ptr<const TensorGraph> model = {};
};
struct KernelStep {
  struct Version {
    std::filesystem::path path;
    // That of a file is filled in before binding.
    std::shared_ptr<const std::string> code = {};
    bool is_file = true;
  };
  std::vector<Version> versions;
  std::function<void(const KernelBatch&)> function;
  KernelOptions options;

  // The first with one of these extensions, or null.
  const Version* find(std::span<const std::string_view> extensions) const;
};
struct WriteStep {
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
  using Action = std::variant<ReadStep, InputStep, FromStep, SelectStep, DeriveStep, ApplyStep, FilterStep, JoinStep,
                              AggregateStep, SortStep, TensorStep, ModelStep, KernelStep, WriteStep>;

  Action action;
  StepLabel label;
  // Earlier steps. In a builder, a flow given by name is still missing here.
  std::vector<std::size_t> inputs = {};
  std::optional<std::string> named_input = {};
  std::string device = {};
};

using FlowEnds = std::vector<std::pair<std::string, std::size_t>>;

// Steps and the flows that end at them.
struct Script {
  std::vector<Step> steps;
  FlowEnds flows;
};

// Names the steps, resolves named inputs, refuses cycles, and puts each step after its inputs. With a `flow`, keeps
// only what that flow needs.
Script resolve(Script script, std::optional<std::string_view> flow);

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
