#pragma once

#include <graphynx/tensor.hpp>

#include "base/numbers.hpp"

namespace graphynx {

using Dims = Tensor::Dims;

// Throws PipelineError if it is negative, or past the limit on tensors.
i64 count_of(std::span<const i64> dims);
// Throws unless all are fixed.
Dims dims_of(const Shape& shape);
Shape shape_of(std::span<const i64> dims);

// Its elements may hold anything.
Tensor uninitialized_tensor(const DType& dtype, Dims dims);
u64 word_at(const Tensor& tensor, std::size_t index);
// `to` and `from` have one type.
void copy_elements(const Tensor& to, std::size_t to_first, const Tensor& from, std::size_t from_first,
                   std::size_t count);

// As C++ converts, except that a float which no 64-bit integer holds gives 0.
u64 convert_word(const DType& from, const DType& to, u64 word);
bool holds_all_values_of(const DType& wide, const DType& narrow);

}  // namespace graphynx
