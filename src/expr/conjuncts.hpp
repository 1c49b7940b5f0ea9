#pragma once

#include <span>

#include "expr/expr.hpp"

namespace graphynx {

// The conditions that `and` joins, from left to right. Any other condition is its own one conjunct.
std::vector<ExprPtr> conjuncts_of(const ExprPtr& condition);
// Joins one or more conditions by `and`.
ExprPtr conjunction_of(std::span<const ExprPtr> conjuncts);

}  // namespace graphynx
