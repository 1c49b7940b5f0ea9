#pragma once

#include "backends/cpu/block.hpp"
#include "models/ops/forest.hpp"

namespace graphynx::cpu {

// `ranks` has an array for each feature that the forest uses, and `sums` gets one for each output, `array_rows` apart.
void run_forest(const Forest& forest, std::span<const void* const> ranks, void* sums, std::size_t rows,
                std::vector<i32>& scratch);

}  // namespace graphynx::cpu
