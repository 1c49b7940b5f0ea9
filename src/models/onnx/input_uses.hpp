#pragma once

#include "models/onnx/model.hpp"
#include "models/ops/loaded_model.hpp"

namespace graphynx::onnx {

// Follows each element of the inputs through the graph, to the encoders that look it up and the estimators that cannot
// take NaN. `inputs` are those of the model, and gain their `elements`.
void describe_input_uses(const Model& model, std::span<LoadedModel::Input> inputs);

}  // namespace graphynx::onnx
