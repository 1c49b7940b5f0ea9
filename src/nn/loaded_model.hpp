#pragma once

#include <graphynx/backend.hpp>
#include <graphynx/step_options.hpp>

#include "nn/node.hpp"

namespace graphynx {

class TensorDevice;

struct NamedTensor {
  std::string name;
  Tensor value;
};

// In bytes.
struct Traffic {
  u64 to_device = 0;
  u64 from_device = 0;
};

// A model that is ready for inputs of certain shapes. Threads may share it. Values that the model cannot take, such as
// an index out of range, throw DataError.
class Execution {
 public:
  virtual ~Execution() = default;
  virtual std::vector<NamedTensor> run(std::span<const Tensor> inputs, Traffic& traffic) const = 0;
};

struct ExecutionTarget {
  std::string device;
  // Null only for a runtime's own `home`.
  TensorDevice* tensors;
  // What one run may use.
  unsigned threads;
};

// A model in a runtime that is not ours.
class ForeignModel {
 public:
  virtual ~ForeignModel() = default;
  virtual std::string runtime_name() const = 0;
  virtual Support supports(const std::string& device) const = 0;
  // A device that it supports.
  virtual std::string home() const { return "cpu"; }
  // It may give more outputs than are wanted, and gives all if none is.
  virtual std::shared_ptr<const Execution> prepare(const ExecutionTarget& target, std::span<const Shape> inputs,
                                                   const std::vector<std::string>& wanted) const = 0;
};

// What a file or the builder gave.
struct LoadedModel {
  struct Input {
    std::string name;
    // Each is empty if the model does not say.
    std::optional<DType> dtype = {};
    std::optional<Shape> shape = {};
  };
  // A name that means the same whichever library trained the model.
  struct Alias {
    std::string name;
    std::string output;
    // Of two classes, only the second.
    bool takes_positive_class = false;
  };

  // For messages.
  std::string name = {};
  std::vector<std::filesystem::path> files = {};
  // Both are empty for a model that takes any inputs in order, and names its outputs when it has run.
  std::vector<Input> inputs = {};
  std::vector<std::string> outputs = {};
  std::vector<Alias> aliases = {};
  // Of the outputs whose rows the file gives a fixed shape. Exporters are often wrong about them.
  std::map<std::string, TensorType> declared_types = {};

  // Of the elements of its one input.
  std::vector<std::string> feature_names = {};
  // The library wrote spaces in those names as underscores.
  bool has_underscores_for_spaces = false;
  // For some features, in their order, the model takes the place of a value in one of these lists.
  std::vector<std::vector<std::string>> category_lists = {};
  // Those features. Empty if the file does not say.
  std::vector<std::size_t> categorical_features = {};
  // It has some way to deal with NaN, or may have.
  bool takes_missing_values = true;
  // It has no input names of its own, so it takes features unless told otherwise.
  bool prefers_features = false;

  // Gives our own operations for inputs of fixed shapes. It throws PipelineError for what we do not have, and is empty
  // for a model that is code.
  std::function<TensorGraph(std::span<const Shape> inputs, const std::vector<std::string>& wanted)> trace = {};
  // The runtime that it falls to, if any.
  std::optional<ModelRuntime> own_runtime = {};
  std::function<std::shared_ptr<const ForeignModel>(ModelRuntime, const ModelOptions&)> open_in = {};
};

// For a graph whose shapes may be symbolic.
LoadedModel model_of(TensorGraph graph, std::string name);

// A model, with what runs it.
struct Engine {
  // Tries our own operations on inputs of these shapes, unless the options ask for a runtime.
  Engine(std::shared_ptr<const LoadedModel> loaded, ModelOptions given, std::vector<std::string> outputs,
         std::span<const Shape> inputs);

  TensorGraph trace(std::span<const Shape> inputs) const { return model->trace(inputs, wanted); }
  std::string describe() const;

  std::shared_ptr<const LoadedModel> model;
  ModelOptions options;
  std::vector<std::string> wanted;
  // One of these two is set. The graph is for the shapes that were tried.
  std::optional<TensorGraph> graph;
  std::shared_ptr<const ForeignModel> foreign;
  std::string why_foreign;
};

}  // namespace graphynx
