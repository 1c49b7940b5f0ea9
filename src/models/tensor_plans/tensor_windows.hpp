#pragma once

#include "models/tensor_plans/tensor_terms.hpp"

// The operations that slide a window, where no library takes them.
namespace graphynx {

Term write_pooling(PlanWriter& writer, const TensorNode& node, const Term& input);
Term write_convolution(PlanWriter& writer, const TensorNode& node, const Term& input, const Term& filters);

}  // namespace graphynx
