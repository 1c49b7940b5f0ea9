#pragma once

#include "models/ops/node.hpp"

namespace graphynx {

// Fills in its dtype and shape. Throws PipelineError for inputs or numbers that do not fit.
void infer_type(TensorNode& node);

// Of a slice of an axis of that size: where it starts, and how many it takes.
std::pair<i64, i64> range_of_slice(const TensorNode& slice, i64 size);

// A permute as a plain transpose, which a reshape then finishes.
std::vector<i64> whole_order_of(const TensorNode& permute);

}  // namespace graphynx
