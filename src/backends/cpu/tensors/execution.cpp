#include "backends/cpu/tensors/execution.hpp"

#include "backends/cpu/tensors/onednn.hpp"
#include "backends/cpu/tensors/product.hpp"
#include "base/buffer.hpp"
#include "base/threads.hpp"

namespace graphynx::cpu {
namespace {

// That repays the start of a thread.
constexpr i64 elements_for_a_thread = 1 << 17;

void in_parts(i64 count, i64 elements, unsigned threads, const std::function<void(i64 first, i64 end)>& work) {
  const i64 parts = std::clamp<i64>(elements / elements_for_a_thread, 1, std::min<i64>(threads, count));
  on_threads(static_cast<unsigned>(parts),
             [&](unsigned part) { work(count * part / parts, count * (part + 1) / parts); });
}

Tensor view_of(const TensorNode& node, void* address) {
  return Tensor::wrap(node.dtype, node.dims(), {std::shared_ptr<void>(), address});
}

class CpuExecution final : public Execution {
 public:
  CpuExecution(TensorPlan plan, unsigned threads)
      : plan_(std::move(plan)), threads_(threads), fixed_(plan_.buffers.size()) {
    for (std::size_t i = 0; i < fixed_.size(); ++i) {
      const TensorPlan::Buffer& buffer = plan_.buffers[i];
      if (buffer.is_fixed)
        fixed_[i] = buffer.constant ? buffer.constant->data() : computed_.emplace_back(buffer.bytes()).data();
    }
    for (const Task& task : plan_.tasks) {
      steps_.push_back(step_for(task));
      if (!plan_.buffers[output_of(task)].is_fixed) continue;
      steps_.back()(fixed_);
      steps_.pop_back();
    }
  }

  std::vector<NamedTensor> run(std::span<const Tensor> inputs, Traffic& /*traffic*/) const override {
    const auto make = [&] { return std::make_unique<Slots>(plan_.slots.begin(), plan_.slots.end()); };
    return slots_.with_one(make, [&](const Slots& slots) {
      std::vector<void*> addresses = fixed_;
      for (std::size_t i = 0; i < addresses.size(); ++i) {
        if (!plan_.buffers[i].is_fixed) addresses[i] = slots[plan_.buffers[i].slot].data();
      }
      std::vector<Tensor> stored;
      for (const u32 buffer : plan_.inputs) {
        stored.push_back(inputs[stored.size()].to(plan_.buffers[buffer].storage));
        addresses[buffer] = stored.back().data();
      }
      for (const Step& step : steps_) step(addresses);
      return plan_.collect(
          [&](u32 buffer, const Tensor& into) { std::memcpy(into.data(), addresses[buffer], into.byte_size()); });
    });
  }

 private:
  using Slots = std::vector<Buffer<char>>;

  Step step_for(const Task& task) const {
    if (const auto* loop = std::get_if<Loop>(&task)) {
      return [kernel = LoopKernel(*loop, plan_), this](Addresses buffers) {
        in_parts(kernel.results(), kernel.work(), threads_,
                 [&](i64 first, i64 end) { kernel.run(buffers, first, end); });
      };
    }
    if (const auto* custom = std::get_if<CustomTask>(&task)) {
      return [custom](Addresses buffers) {
        std::vector<Tensor> inputs;
        inputs.reserve(custom->inputs.size());
        for (const u32 buffer : custom->inputs)
          inputs.push_back(view_of(custom->node->input(inputs.size()), buffers[buffer]));
        custom->node->custom->cpu(inputs, view_of(*custom->node, buffers[custom->out.buffer]));
      };
    }
    const auto* product = std::get_if<Product>(&task);
    if (product == nullptr || product->is_for_library) return onednn_step(task, plan_, fixed_, threads_);
    return [product, this](Addresses buffers) {
      in_parts(panels_of(*product), count_of(product->out.at.dims) * product->a.at.dims[2] / 32, threads_,
               [&](i64 first, i64 end) { multiply_panels(*product, buffers, first, end); });
    };
  }

  TensorPlan plan_;
  unsigned threads_;
  std::vector<void*> fixed_;
  Slots computed_;
  std::vector<Step> steps_;
  mutable Pool<Slots> slots_;
};

}  // namespace

TensorAbilities CpuTensors::abilities(const DType& /*precision*/) {
  return {.has_library_for = onednn_takes, .wants_channels_last = true, .takes_followers = true};
}

std::shared_ptr<const Execution> CpuTensors::prepare(TensorPlan plan, unsigned threads) {
  return std::make_shared<CpuExecution>(std::move(plan), threads);
}

}  // namespace graphynx::cpu
