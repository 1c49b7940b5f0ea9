#include "backends/webgpu/device.hpp"

#include <fmt/format.h>

#include "backends/gpu/listing.hpp"
#include "backends/gpu/sources.hpp"
#include "backends/webgpu/fused_stage.hpp"
#include "backends/webgpu/kernel_stage.hpp"
#include "backends/webgpu/support.hpp"
#include "backends/webgpu/tensors.hpp"
#include "plan/stage.hpp"

namespace graphynx::webgpu {
namespace {

class WebGpuBackend final : public Backend {
 public:
  std::string name() const override { return "webgpu"; }

  std::vector<DeviceInfo> devices() override {
    try {
      std::vector<DeviceInfo> infos;
      for (const AdapterInfo& adapter : adapters()) {
        infos.push_back({fmt::format("webgpu:{}", infos.size()), true, adapter.is_gpu,
                         fmt::format("{}, {}, {}", adapter.name, adapter.api, adapter.driver)});
      }
      if (infos.empty()) open(0);  // It says why there is none.
      return infos;
    } catch (const Error& error) {
      return {gpu::unusable(name(), false, error)};
    }
  }

  std::shared_ptr<Device> open(unsigned index) override {
    const Framework framework = Framework::shared(index);
    return std::make_shared<GraphDevice>(framework, framework.features(), framework.limits());
  }
};

}  // namespace

Support GraphDevice::supports(const StepView& step) const {
  return support_for(step.graph(), step.graph().nodes[step.id()], features, limits);
}

std::unique_ptr<RunningStage> GraphDevice::start(const StageView& view, const StageSetup& setup) {
  const Stage& stage = view.stage();
  return stage.node(stage.nodes[0]).as<UserKernel>() != nullptr ? start_kernel_stage(*this, stage)
                                                                : start_fused_stage(*this, stage, setup);
}

Support GraphDevice::can_run(const TensorPlan& plan) const { return support_for(plan, features, limits); }

std::shared_ptr<const Execution> GraphDevice::prepare(TensorPlan plan, unsigned /*threads*/) {
  return prepare_tensors(*this, std::move(plan));
}

Kernel GraphDevice::compile(const std::string& source,
                            const std::function<std::vector<DescriptorSet>()>& example_sets) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = kernels_.find(source); found != kernels_.end()) return found->second;
  gpu::dump_if_asked(source, ".wgsl");
  const Kernel kernel({Shader::from_wgsl(framework, source, "a generated kernel"), "main", example_sets()});
  return kernels_.emplace(source, kernel).first->second;
}

std::shared_ptr<Backend> make_backend() { return std::make_shared<WebGpuBackend>(); }

}  // namespace graphynx::webgpu
