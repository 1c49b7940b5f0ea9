#pragma once

#include "models/tensor_plans/tensor_device.hpp"

namespace graphynx::cpu {

class CpuTensors : public TensorDevice {
 public:
  Appetite appetite() const override { return {std::size_t{16} << 20, 0}; }
  TensorAbilities abilities(const DType& precision) override;
  Support can_run(const TensorPlan& plan) const override { return has_code_for_custom_ops(plan, ""); }
  std::shared_ptr<const Execution> prepare(TensorPlan plan, unsigned threads) override;
};

}  // namespace graphynx::cpu
