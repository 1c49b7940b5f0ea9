#pragma once

#include "models/ops/node.hpp"

// Works out operations on constants, an element at a time.
namespace graphynx {

constexpr bool can_fold(TensorOp op) { return op >= TensorOp::add && op <= TensorOp::smallest; }
Tensor fold(const TensorNode& node, std::span<const Tensor> operands);

// For each element of a view, a concat, or a gather by these indices, its place among the inputs laid end to end.
std::vector<i64> sources_of(const TensorNode& node, const Tensor& indices = {});
// The places of a reduction's input, with those of each result together.
std::vector<i64> reduced_places(const TensorNode& reduction);

}  // namespace graphynx
