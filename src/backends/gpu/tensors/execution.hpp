#pragma once

#include "backends/gpu/gpu.hpp"
#include "models/tensor_plans/tensor_device.hpp"

namespace graphynx::gpu {

class GpuTensors : public TensorDevice {
 public:
  // It only keeps the references.
  GpuTensors(const Api& api, Gpu& gpu) : api_(api), gpu_(gpu) {}

  // One run's inputs go up while another computes.
  Appetite appetite() const override { return {std::size_t{128} << 20, 4}; }
  TensorAbilities abilities(const DType& precision) override;
  Support can_run(const TensorPlan& plan) const override;
  std::shared_ptr<const Execution> prepare(TensorPlan plan, unsigned threads) override;
  bool lend(std::span<const Tensor> inputs, const UseInputs& use) override;

 private:
  const Api& api_;
  Gpu& gpu_;
};

}  // namespace graphynx::gpu
