#pragma once

#include <graphynx/backend.hpp>
#include <graphynx/step_options.hpp>

#include "models/ops/categories.hpp"
#include "models/ops/node.hpp"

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
  // What the model does with one element of a row of an input.
  struct Element {
    // An encoder in the model looks it up among these.
    Categories categories = {};
    // That encoder drops a fraction first.
    bool is_cut_to_integer = false;
    // NaN in it would reach something that gives a wrong answer for NaN.
    bool refuses_missing = false;
  };
  struct Input {
    std::string name;
    // Each is empty if the model does not say.
    std::optional<DType> dtype = {};
    std::optional<Shape> shape = {};
    // Empty if nothing is known of any. If the model leaves their count open, one stands for all.
    std::vector<Element> elements = {};

    const Element* element_at(std::size_t place) const {
      return elements.empty() ? nullptr : &elements[std::min(place, elements.size() - 1)];
    }
  };
  // A name that means the same whichever library trained the model. It hides an output of that name.
  struct Alias {
    std::string name;
    std::string output;
    // If the output has two classes, only this column, which speaks for the second class.
    std::optional<u32> column_of_two = {};
    // The output is the logarithm of what the name stands for.
    bool is_exponential = false;
  };
  // A name that a user may expect, and that no output deserves.
  struct Withheld {
    std::string name;
    std::string reason;
    std::string hint;
  };

  // For messages.
  std::string name = {};
  std::vector<std::filesystem::path> files = {};
  // Both are empty for a model that takes any inputs in order, and names its outputs when it has run.
  std::vector<Input> inputs = {};
  std::vector<std::string> outputs = {};
  std::vector<Alias> aliases = {};
  std::vector<Withheld> withheld = {};
  // By output, the alias that stands in for it by default, since its own name would mislead.
  std::map<std::string, std::string> better_names = {};
  // Of the outputs whose rows the file gives a fixed shape. Exporters are often wrong about them.
  std::map<std::string, TensorType> declared_types = {};

  // Of the elements of its one input.
  std::vector<std::string> feature_names = {};
  // The library wrote spaces in those names as underscores.
  bool has_underscores_for_spaces = false;
  std::vector<CategoryList> category_lists = {};
  // Where those are not placed: by feature, the fewest categories whose codes it could have had in training. It is
  // infinite if the feature had other values.
  std::vector<f64> least_categories = {};
  // It has some way to deal with NaN, or may have.
  bool takes_missing_values = true;
  // It looks up indices where we cannot check them, so it needs a device that does.
  bool has_hidden_lookups = false;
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
