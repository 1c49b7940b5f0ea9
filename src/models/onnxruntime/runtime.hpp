#pragma once

#include "models/ops/loaded_model.hpp"

// ONNX Runtime, loaded at run time. Both throw PipelineError, which says what to install, if it is absent.
namespace graphynx::onnxruntime {

std::shared_ptr<const ForeignModel> open_file(const LoadedModel& model, const ModelOptions& options);
// For a model of our own operations.
std::shared_ptr<const ForeignModel> open_graph(const LoadedModel& model, const ModelOptions& options);

}  // namespace graphynx::onnxruntime
