#pragma once

#include <graphynx/error.hpp>
#include <graphynx/graph.hpp>
#include <map>
#include <variant>

#include "graph/source.hpp"

// Steps as the user wrote them: text, with nothing checked.
namespace graphynx {

class TensorGraph;

struct ReadStep {
  std::vector<std::filesystem::path> paths;
  ReadOptions options;
  // Filled in before binding.
  std::shared_ptr<const Source> source = {};
};
struct FromStep {};
struct SelectStep {
  std::vector<std::string> items;
};
struct DeriveStep {
  NamedList columns;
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
  std::filesystem::path path;
  KernelOptions options;
  // Filled in before binding.
  std::shared_ptr<const std::string> code = {};
};
struct WriteStep {
  std::filesystem::path path;
  WriteOptions options;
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
  using Action = std::variant<ReadStep, FromStep, SelectStep, DeriveStep, FilterStep, JoinStep, AggregateStep, SortStep,
                              TensorStep, ModelStep, KernelStep, WriteStep>;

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
