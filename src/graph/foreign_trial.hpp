#pragma once

#include "graph/bound_model.hpp"

namespace graphynx {

// Only a run tells for sure the shapes of a model in another runtime, and names its outputs if the model does not.
// Throws PipelineError if the model does not take such inputs, or is seen to mix their rows.
std::vector<BoundModel::Output> outputs_of_foreign(Engine& engine, std::span<const TensorType> inputs, i64 rows);

}  // namespace graphynx
