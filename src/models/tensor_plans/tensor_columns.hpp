#pragma once

#include <graphynx/table.hpp>

#include "columns/tensor.hpp"

namespace graphynx {

// Numbers are not copied, so the column must outlive it.
Tensor tensor_of(const Column& column, Dims dims);
// Of one row or more.
Column column_of(const Tensor& tensor, std::size_t rows);

}  // namespace graphynx
