#pragma once

#include <functional>
#include <graphynx/backend.hpp>
#include <graphynx/gpu.hpp>
#include <map>
#include <mutex>

#include "models/tensor_plans/tensor_device.hpp"

namespace graphynx::webgpu {

// A graph's device, on the direct API. Tests give it fewer features and lower limits than the adapter's.
class GraphDevice final : public Device, public TensorDevice {
 public:
  GraphDevice(Framework opened, const Features& usable_features, const Limits& usable_limits)
      : framework(std::move(opened)), features(usable_features), limits(usable_limits) {}

  Support supports(const StepView& step) const override;
  bool needs_join_tables() const override { return false; }
  std::size_t batch_bytes() const override { return std::size_t{4} << 20; }
  std::unique_ptr<RunningStage> start(const StageView& view, const StageSetup& setup) override;

  Appetite appetite() const override {
    return {std::min<std::size_t>(limits.binding_bytes / 2, std::size_t{128} << 20), 1};
  }
  Support can_run(const TensorPlan& plan) const override;
  std::shared_ptr<const Execution> prepare(TensorPlan plan, unsigned threads) override;

  // Compiles generated WGSL, unless that source has been seen. The sets stand for those that it will be given.
  Kernel compile(const std::string& source, const std::function<std::vector<DescriptorSet>()>& example_sets);

  const Framework framework;
  const Features features;
  const Limits limits;

 private:
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;
};

std::shared_ptr<Backend> make_backend();

}  // namespace graphynx::webgpu
