#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "backends/webgpu/direct/bindings.hpp"
#include "backends/webgpu/direct/states.hpp"
#include "base/utf8.hpp"

namespace graphynx::webgpu {
namespace detail {

struct Pipeline {
  std::shared_ptr<Core> core;
  // "run main of scale.wgsl"
  std::string running;
  std::vector<Owned<WGPUBindGroupLayout>> layouts = {};
  Owned<WGPUComputePipeline> pipeline = {};
};

struct KernelState {
  std::shared_ptr<const Pipeline> code;

  std::vector<Owned<WGPUBindGroup>> groups = {};
};

namespace {

std::shared_ptr<const Pipeline> compile(const Program& program) {
  const ShaderState& shader = *program.shader.state();
  Core& core = *shader.core;
  const std::string what = fmt::format("{} of {}", repair_utf8(program.entry_point), shader.name);
  if (!is_utf8(program.entry_point)) throw DeviceError("there is no entry point " + what);
  const auto code = std::make_shared<Pipeline>(shader.core, "run " + what);
  std::vector<WGPUBindGroupLayout> layouts;
  layouts.reserve(program.sets.size());
  for (const DescriptorSet& set : program.sets)
    layouts.push_back(code->layouts.emplace_back(make_layout(core, set, layouts.size())).get());

  core.checked("make a kernel from " + what, [&] {
    const WGPUPipelineLayoutDescriptor sets{nullptr, {}, layouts.size(), layouts.data()};
    const Owned<WGPUPipelineLayout> layout(wgpu().DeviceCreatePipelineLayout(core.device(), &sets));
    const WGPUComputePipelineDescriptor descriptor{
        nullptr, {}, layout.get(), {nullptr, shader.module.get(), to_wgpu(program.entry_point), 0, nullptr}};
    code->pipeline.reset(wgpu().DeviceCreateComputePipeline(core.device(), &descriptor));
  });
  return code;
}

std::shared_ptr<const KernelState> bind(const std::shared_ptr<const Pipeline>& code,
                                        const std::vector<DescriptorSet>& sets) {
  if (sets.size() != code->layouts.size())
    throw DeviceError(fmt::format("the kernel takes {} descriptor sets, not {}", code->layouts.size(), sets.size()));
  const auto state = std::make_shared<KernelState>(code);
  for (std::size_t group = 0; group < sets.size(); ++group)
    state->groups.push_back(make_group(*code->core, sets[group], group, code->layouts[group].get()));
  return state;
}

}  // namespace
}  // namespace detail

Kernel::Kernel(const Program& program) : state_(detail::bind(detail::compile(program), program.sets)) {}

Kernel Kernel::with(const std::vector<DescriptorSet>& sets) const { return Kernel(detail::bind(state_->code, sets)); }

WGPUComputePipeline Kernel::raw() const { return state_->code->pipeline.get(); }

void Kernel::enqueue(std::uint64_t x, std::uint64_t y, std::uint64_t z) const {
  detail::Core& core = *state_->code->core;
  if (std::max({x, y, z}) > core.limits.workgroups) {
    throw DeviceError(fmt::format("{} by {} by {} workgroups are more than this adapter's {} each way", x, y, z,
                                  core.limits.workgroups),
                      "use larger workgroups, or a second dimension");
  }
  core.submit(state_->code->running, [&](WGPUCommandEncoder encoder) {
    const detail::EntryPoints& api = detail::wgpu();
    const detail::Owned<WGPUComputePassEncoder> pass(api.CommandEncoderBeginComputePass(encoder, nullptr));
    api.ComputePassEncoderSetPipeline(pass.get(), raw());
    for (std::uint32_t group = 0; group < state_->groups.size(); ++group)
      api.ComputePassEncoderSetBindGroup(pass.get(), group, state_->groups[group].get(), 0, nullptr);
    api.ComputePassEncoderDispatchWorkgroups(pass.get(), x, y, z);
    api.ComputePassEncoderEnd(pass.get());
  });
}

}  // namespace graphynx::webgpu
