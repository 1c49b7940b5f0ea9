#pragma once

#include "backends/cpu/primitive_kernels.hpp"
#include "models/tensor_plans/tensor_plan.hpp"

namespace graphynx::cpu {

// Where each buffer of a plan is.
using Addresses = std::span<void* const>;

// Runs a loop's code over blocks of its indices, as the interpreter does over rows.
class LoopKernel {
 public:
  LoopKernel(Loop loop, const TensorPlan& plan);

  i64 results() const { return loop_.results(); }
  i64 work() const { return count_of(loop_.dims); }
  void run(Addresses buffers, i64 first_result, i64 end_result) const;

 private:
  class Block;

  Loop loop_;
  const TensorPlan& plan_;
  std::vector<PrimitiveKernel> kernels_;
};

}  // namespace graphynx::cpu
