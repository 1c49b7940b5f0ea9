#pragma once

#include "graph/category_keys.hpp"
#include "models/ops/loaded_model.hpp"

namespace graphynx {

// The categories of each feature that has any, from the model's file and from the options. `columns` are the features,
// and `contents` tells what the one at a place holds. Throws PipelineError where they leave doubt.
std::vector<std::optional<Categories>> categories_by_feature(const LoadedModel& model, const ModelOptions& options,
                                                             const std::vector<std::string>& columns,
                                                             const std::function<Contents(std::size_t)>& contents);

}  // namespace graphynx
