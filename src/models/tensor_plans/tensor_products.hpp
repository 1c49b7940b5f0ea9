#pragma once

#include "models/tensor_plans/tensor_terms.hpp"

namespace graphynx {

// A batched matrix product, whose result has `dims`. With a precision it is for the device's library.
Term write_product(PlanWriter& writer, const Term& a, const Term& b, const Dims& dims,
                   const std::optional<DType>& library_precision);

}  // namespace graphynx
