#pragma once

#include <algorithm>

#include "backends/cuda_hip/context.hpp"
#include "backends/gpu/driver.hpp"

// A stream, and what its commands refer to.
namespace graphynx::cuda_hip {

class Memory final : public gpu::Memory {
 public:
  Memory(const Context& context, std::size_t bytes)
      : address_(context, "allocate device memory", &EntryPoints::allocate, std::max<std::size_t>(bytes, 1)),
        size_(bytes) {}

  std::size_t size() const override { return size_; }
  std::uint64_t address() const override { return address_.get(); }

 private:
  Owned<DeviceAddress, &EntryPoints::free> address_;
  std::size_t size_;
};

class Kernel final : public gpu::Kernel {
 public:
  Kernel(const Context& context, ModuleHandle module, const std::string& name);

  FunctionHandle function() const { return function_; }
  // CUDA's default is 48 KiB less the kernel's static share. The limit only rises, since other threads may rely on it.
  void allow_shared_bytes(int bytes) const;

 private:
  const std::optional<std::vector<std::size_t>>& parameter_sizes() const override;

  const Context& context_;
  mutable std::once_flag has_asked_;
  mutable std::mutex allowing_;
  mutable int allowed_bytes_ = 0;
  FunctionHandle function_ = nullptr;
};

std::unique_ptr<gpu::Queue> make_queue(const Context& context, gpu::CommandLog* log);
std::unique_ptr<detail::Mark> make_mark(const Context& context, StreamHandle stream);

}  // namespace graphynx::cuda_hip
