#include "backends/webgpu/tensors.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "backends/gpu/embedded.hpp"
#include "backends/gpu/tensors/loop_writer.hpp"
#include "backends/webgpu/spellings.hpp"
#include "backends/webgpu/support.hpp"
#include "base/strings.hpp"

namespace graphynx::webgpu {
namespace {

using Memory = Buffer<std::byte>;

// The library has the bindings before these.
constexpr u32 first_binding = 3;

class Writer final : public gpu::LoopWriter {
 public:
  Writer(const Loop& loop, const TensorPlan& plan, const Features& features)
      : LoopWriter(loop, plan), features_(features) {}

  std::string source() {
    const std::string statements = body();
    // The library reads one word of `tables`, which must be 0.
    std::string text = library_for(features_);
    u32 number = first_binding;
    const auto bind = [&](std::string_view access, std::string_view name, std::size_t size) {
      text +=
          fmt::format("@group(0) @binding({}) var<storage, {}> {}: array<u{}>;\n", ++number, access, name, 8 * size);
    };
    bind("read_write", "out", plan_.buffers[loop_.out.buffer].storage.size());
    for (std::size_t i = 0; i < loop_.operands.size(); ++i)
      bind("read", fmt::format("in{}", i), plan_.buffers[loop_.operands[i].from.buffer].storage.size());
    if (loop_.reduction)
      text += fmt::format("var<workgroup> partial: array<{}, 128>;\n", type_of(loop_.code[loop_.result()].kind));
    for (const auto& [primitive, function] : functions_) text += function;
    return text +
           "fn gx_barrier() { workgroupBarrier(); }\n@compute @workgroup_size(128)\nfn main(@builtin(workgroup_id) id: "
           "vec3u, "
           "@builtin(num_workgroups) all: vec3u, @builtin(local_invocation_index) me: u32) {\nlet group = id.y * all.x "
           "+ id.x;\n" +
           statements + "}\n";
  }

 private:
  std::string word(std::size_t index) const override { return fmt::format("tables[{}]", index + 2); }
  std::string declare(Kind kind, std::string_view name, std::string_view value) const override {
    return fmt::format("var {}: {} = {};\n", name, kind == Kind::none ? "u32" : type_of(kind), value);
  }
  std::string choose(std::string_view condition, std::string_view yes, std::string_view no) const override {
    return fmt::format("select({}, {}, ({}))", no, yes, condition);
  }
  std::string quotient(std::string_view of, u32 by) override { return fmt::format("{} / {}", of, parameter(by)); }
  std::string from_words(Kind kind, u64 value) override {
    const std::string low = parameter(static_cast<u32>(value));
    if (kind == Kind::flag || kind == Kind::f32) return low + (kind == Kind::flag ? " != 0" : "");
    return fmt::format("{}(join({}, {}))", kind == Kind::i64 ? "as_i64" : "", low, parameter(high_of(value)));
  }
  std::string as_index(std::string_view integer) const override { return fmt::format("u32(as_u64({}))", integer); }
  std::string call(u32 index, const std::vector<std::string>& arguments) override {
    const std::string name = fmt::format("op{}", index);
    functions_[index] = function_of(primitives()[index], name, *spelling_of(primitives()[index], features_, true));
    return fmt::format("{}({})", name, join(arguments, ", "));
  }
  std::string read(const DType& storage, Kind kind, std::string_view element) const override {
    if (kind == Kind::flag) return fmt::format("({} != 0)", element);
    if (kind != Kind::i64) return std::string(element);
    return storage == DType::i32 ? fmt::format("extend({}, 32)", element) : fmt::format("as_i64({})", element);
  }
  std::string as_stored(const DType& storage, Kind kind, std::string_view value) const override {
    if (kind != Kind::i64) return fmt::format("{}({})", kind == Kind::flag ? "u32" : "", value);
    return fmt::format("{}(as_u64({}))", storage == DType::i32 ? "u32" : "", value);
  }

  const Features& features_;
  std::map<u32, std::string> functions_;
};

std::span<const std::byte> bytes_of(const Tensor& tensor) {
  return {static_cast<const std::byte*>(tensor.data()), tensor.byte_size()};
}

// The device has one queue, so runs take turns on one set of buffers.
class WebGpuExecution final : public Execution {
 public:
  WebGpuExecution(GraphDevice& device, TensorPlan plan) : device_(device), plan_(std::move(plan)) {
    const auto allocate = [&](std::size_t bytes) {
      return Memory(device.framework, round_up(std::max<std::size_t>(bytes, 1), sizeof(u64)));
    };
    std::vector<Memory> slots;
    slots.reserve(plan_.slots.size());
    for (const std::size_t bytes : plan_.slots) slots.push_back(allocate(bytes));
    for (const TensorPlan::Buffer& buffer : plan_.buffers) {
      buffers_.push_back(buffer.is_fixed ? allocate(buffer.bytes()) : slots[buffer.slot]);
      if (!buffer.constant) continue;
      buffers_.back().write(bytes_of(*buffer.constant));
      unreported_bytes_ += buffer.bytes();
    }
    for (const Task& task : plan_.tasks) {
      dispatches_.push_back(dispatch_for(task));
      if (!plan_.buffers[output_of(task)].is_fixed) continue;
      enqueue(dispatches_.back());
      dispatches_.pop_back();
    }
  }

  std::vector<NamedTensor> run(std::span<const Tensor> inputs, Traffic& traffic) const override {
    const std::scoped_lock lock(mutex_);
    traffic.to_device += std::exchange(unreported_bytes_, 0);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Tensor stored = inputs[i].to(plan_.buffers[plan_.inputs[i]].storage);
      buffers_[plan_.inputs[i]].write(bytes_of(stored));
      traffic.to_device += stored.byte_size();
    }
    for (const Dispatch& dispatch : dispatches_) enqueue(dispatch);
    return plan_.collect([&](u32 buffer, const Tensor& into) {
      std::memcpy(into.data(), buffers_[buffer].slice(0, into.byte_size()).read().get().data(), into.byte_size());
      traffic.from_device += into.byte_size();
    });
  }

 private:
  struct Dispatch {
    Kernel kernel;
    u64 groups;
  };

  void enqueue(const Dispatch& dispatch) const {
    const u64 rows = workgroups_for(dispatch.groups, device_.limits.workgroups);
    dispatch.kernel.enqueue(workgroups_for(dispatch.groups, rows), rows);
  }

  Dispatch compile(const std::string& source, DescriptorSet set, u64 groups) const {
    std::vector sets{std::move(set)};
    return {device_.compile(source, [&] { return sets; }).with(sets), groups};
  }

  Dispatch dispatch_for(const Task& task) const {
    const Memory& out = buffers_[output_of(task)];
    DescriptorSet set;
    if (const auto* custom = std::get_if<CustomTask>(&task)) {
      for (const u32 input : custom->inputs) set.read(buffers_[input].slice(0, plan_.buffers[input].bytes()));
      set.read_write(out.slice(0, plan_.buffers[custom->out.buffer].bytes()));
      const nn::CustomOp& op = *custom->node->custom;
      return {Kernel({Shader::from_wgsl(device_.framework, op.kernels.at("webgpu"), op.name), "apply", {set}}),
              workgroups_for(custom->node->count(), 128)};
    }
    if (const auto* product = std::get_if<Product>(&task)) {
      set.at(first_binding)
          .read(Buffer(device_.framework, gpu::words_of(*product)))
          .read_write(out)
          .read(buffers_[product->a.buffer])
          .read(buffers_[product->b.buffer]);
      return compile(std::string(gpu::embedded_source("product.wgsl")), set, gpu::groups_for(*product));
    }
    const Loop& loop = std::get<Loop>(task);
    Writer writer(loop, plan_, device_.features);
    const std::string source = writer.source();
    std::vector<u32> words{0, 0};
    words.insert(words.end(), writer.words().begin(), writer.words().end());
    set.read(Buffer(device_.framework, words)).at(first_binding + 1).read_write(out);
    for (const Loop::Operand& operand : loop.operands) set.read(buffers_[operand.from.buffer]);
    return compile(source, set, writer.groups());
  }

  GraphDevice& device_;
  TensorPlan plan_;
  std::vector<Memory> buffers_;
  std::vector<Dispatch> dispatches_;
  mutable std::mutex mutex_;
  mutable u64 unreported_bytes_ = 0;
};

}  // namespace

Support support_for(const TensorPlan& plan, const Features& features, const Limits& limits) {
  if (plan.largest_buffer_bytes() > limits.binding_bytes)
    return Support::no("one of its tensors is more than this adapter can bind");
  for (const Task& task : plan.tasks) {
    const auto* loop = std::get_if<Loop>(&task);
    if (loop == nullptr) continue;
    if (Support support = support_for_model_code(loop->code, features); !support) return support;
  }
  return has_code_for_custom_ops(plan, "webgpu");
}

std::shared_ptr<const Execution> prepare_tensors(GraphDevice& device, TensorPlan plan) {
  return std::make_shared<WebGpuExecution>(device, std::move(plan));
}

}  // namespace graphynx::webgpu
