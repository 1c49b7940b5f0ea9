#pragma once

#include "models/ops/loaded_model.hpp"

// Matches the names and types of columns to those that a model has. All of it throws PipelineError on a mismatch.
namespace graphynx {

// The column for each feature whose name the model has stored. One that has none keeps its own name.
std::vector<std::string> columns_for_stored_features(const LoadedModel& model, const std::vector<std::string>& columns);
// That they are as many as in training, and none has changed its place.
void check_features(const LoadedModel& model, const std::vector<std::string>& columns);

// As skl2onnx would have named the input for it.
std::string as_identifier(std::string column);

// The type with which a column enters the model. `is_of_features` if that option has packed it.
TensorType type_at(const LoadedModel::Input& port, const std::string& column, const TensorType& held,
                   bool is_of_features);

struct WantedOutput {
  LoadedModel::Alias source;
  std::string column;
};

// Empty if neither the model nor the options name any.
std::vector<WantedOutput> wanted_outputs(const LoadedModel& model, const ModelOptions& options);

}  // namespace graphynx
