#pragma once

#include <graphynx/gpu/buffer.hpp>
#include <graphynx/gpu/image.hpp>
#include <graphynx/gpu/shader.hpp>
#include <variant>

namespace graphynx::webgpu {

/// The resources of one `@group`. Each call takes the next `@binding`, from 0.
class DescriptorSet {
 public:
  enum class Access : std::uint8_t { read, write, read_write };
  struct Binding {
    std::uint32_t number;
    Access access;
    std::variant<Bytes, Texture, Sampler> resource;
  };

  /// `var<storage, read>`, or `var<uniform>` for a `Uniform`.
  DescriptorSet& read(const Bytes& buffer) { return add(Access::read, buffer); }
  /// `var<storage, read_write>`
  DescriptorSet& read_write(const Bytes& buffer) { return add(Access::read_write, buffer); }
  /// `texture_2d`
  DescriptorSet& read(const Texture& image) { return add(Access::read, image); }
  /// `texture_storage_2d<format, write>`
  DescriptorSet& write(const Texture& image) { return add(Access::write, image); }
  DescriptorSet& sample(const Sampler& sampler) { return add(Access::read, sampler); }
  /// Sets the number of the next binding.
  DescriptorSet& at(std::uint32_t number) {
    next_ = number;
    return *this;
  }

  const std::vector<Binding>& bindings() const { return bindings_; }

 private:
  template <class Resource>
  DescriptorSet& add(Access access, const Resource& resource) {
    bindings_.push_back({next_++, access, resource});
    return *this;
  }

  std::vector<Binding> bindings_;
  std::uint32_t next_ = 0;
};

struct Program {
  Shader shader;
  std::string entry_point = "main";
  /// For `@group(0)`, `@group(1)`, ...
  std::vector<DescriptorSet> sets = {};
};

/// A program that is checked against its bindings and ready to run.
class GRAPHYNX_API Kernel {
 public:
  explicit Kernel(const Program& program);

  /// The same code on other resources of the same kinds. It compiles nothing.
  Kernel with(const std::vector<DescriptorSet>& sets) const;
  /// Counts workgroups, not threads. It returns without waiting.
  void enqueue(std::uint64_t x, std::uint64_t y = 1, std::uint64_t z = 1) const;

  WGPUComputePipeline raw() const;

 private:
  explicit Kernel(std::shared_ptr<const detail::KernelState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::KernelState> state_;
};

/// The workgroups that cover some threads.
constexpr std::uint64_t workgroups_for(std::uint64_t threads, std::uint64_t workgroup_size) {
  return (threads + workgroup_size - 1) / workgroup_size;
}

}  // namespace graphynx::webgpu
