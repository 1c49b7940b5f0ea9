#pragma once

#include "backends/gpu/driver.hpp"
#include "backends/opencl/handles.hpp"

// A command queue, and what its commands refer to.
namespace graphynx::opencl {

class Memory final : public gpu::Memory {
 public:
  Memory(Owned<cl_mem> buffer, std::size_t bytes) : buffer_(std::move(buffer)), size_(bytes) {}

  std::size_t size() const override { return size_; }
  cl_mem buffer() const { return buffer_.get(); }

 private:
  Owned<cl_mem> buffer_;
  std::size_t size_;
};

// A cl_kernel holds its arguments, so threads cannot share one. This is the recipe from which each queue makes its own.
class Kernel final : public gpu::Kernel, public std::enable_shared_from_this<Kernel> {
 public:
  Kernel(cl_program program, std::string name) : gpu::Kernel(std::move(name)), program_(program) {
    cl_uint count = 0;
    opencl::check(
        driver_of(program).clGetKernelInfo(instantiate().get(), CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
        "describe a kernel");
    parameter_sizes_.emplace(count);
    takes_shared_memory_last_ = true;
  }

  Owned<cl_kernel> instantiate() const {
    return create(("find the kernel " + name()).c_str(), driver_of(program_).clCreateKernel, program_, name().c_str());
  }

 private:
  cl_program program_;
};

Owned<cl_command_queue> create_queue(cl_context context, cl_device_id device, bool is_timed);
std::unique_ptr<gpu::Queue> make_queue(cl_context context, cl_device_id device, gpu::CommandLog* log);

}  // namespace graphynx::opencl
