#pragma once

#include "models/onnx/model.hpp"
#include "models/ops/loaded_model.hpp"

namespace graphynx::onnx {

// Gives outputs the names `probability`, `label`, `prediction` and `margin`, each only where it is true. Exporters call
// a classifier's second output its probabilities whatever it holds.
void add_usual_names(const Model& model, LoadedModel& loaded);

}  // namespace graphynx::onnx
