#pragma once

#include <mutex>

#include "models/ops/loaded_model.hpp"

namespace graphynx {

class ModelRuns;

// A model that is fitted to rows of certain shapes, each of which it scores on its own.
struct BoundModel {
  struct Output {
    TensorType type;
    // If there are any, the value is an index among these.
    std::vector<std::string> labels = {};
  };
  struct Runs {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<ModelRuns>> by_device;
  };

  // The first dim of each input is `rows`. Throws PipelineError if the model may mix them.
  BoundModel(const std::shared_ptr<const LoadedModel>& model, const ModelOptions& options,
             std::vector<std::string> wanted, std::vector<TensorType> input_types);

  std::vector<TensorType> inputs;
  // Those that the engine wants.
  std::vector<Output> outputs;
  std::shared_ptr<const Engine> engine;
  // It takes no other count of rows at a time.
  std::optional<i64> fixed_rows;
  // Its graph for one row, if it is small enough to become part of a stage's machine code.
  std::optional<TensorGraph> fused;
  // For each row. Other work is counted as what would take as long.
  f64 multiply_adds = 0;
  // What devices have compiled, which outlives a run.
  std::shared_ptr<Runs> runs = std::make_shared<Runs>();
};

Dims dims_for(const TensorType& column, i64 rows);
// A model that is given one row may have squeezed that dim away.
Dims with_row_dim(Dims output, i64 rows);
// In the order of `wanted`, or all if that is empty.
std::vector<Tensor> wanted_among(std::vector<NamedTensor> given, const std::vector<std::string>& wanted);
// Throws PipelineError unless an output with those dims, for so many rows, is a column.
TensorType output_column_type(const DType& dtype, const Dims& given, i64 rows, const std::string& name);
[[noreturn]] void refuse_mixed_rows(const LoadedModel& model, const std::string& evidence);
bool has_trees(const TensorGraph& graph);

}  // namespace graphynx
