#pragma once

#include "models/tensor_plans/tensor_plan.hpp"

namespace graphynx::gpu {

struct LoopSource {
  // Without the dialect's prelude. The kernel `loop` takes the output, each operand, and then the words.
  std::string text;
  std::vector<u32> words;
  u64 groups;
};

LoopSource loop_source(const Loop& loop, const TensorPlan& plan);

}  // namespace graphynx::gpu
