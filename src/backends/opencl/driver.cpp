#include "backends/opencl/driver.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "backends/opencl/program.hpp"
#include "backends/opencl/queue.hpp"
#include "base/errors.hpp"

namespace graphynx::opencl {
namespace {

Owned<cl_context> create_context(const Device& device) {
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(device.platform), 0};
  return create("open the device", driver_of(device.id).clCreateContext, properties.data(), 1, &device.id, nullptr,
                nullptr);
}

Owned<cl_mem> create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes) {
  return create("allocate memory", driver_of(context).clCreateBuffer, context, flags, std::max<std::size_t>(bytes, 1),
                nullptr);
}

// OpenCL has no call to pin memory, but drivers pin a host buffer while it is mapped.
class PinnedMemory final : public gpu::PinnedMemory {
 public:
  PinnedMemory(cl_context context, cl_command_queue queue, std::size_t bytes)
      : queue_(queue), buffer_(create_buffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)) {
    cl_int status = CL_SUCCESS;
    void* address = driver_of(queue).clEnqueueMapBuffer(queue, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                        std::max<std::size_t>(bytes, 1), 0, nullptr, nullptr, &status);
    check(status, "pin memory");
    bytes_ = {static_cast<char*>(address), bytes};
  }

  ~PinnedMemory() override {
    driver_of(queue_).clEnqueueUnmapMemObject(queue_, buffer_.get(), bytes_.data(), 0, nullptr, nullptr);
    driver_of(queue_).clFinish(queue_);
  }

  std::span<char> bytes() override { return bytes_; }

 private:
  cl_command_queue queue_;
  Owned<cl_mem> buffer_;
  std::span<char> bytes_;
};

class Module final : public gpu::Module {
 public:
  explicit Module(Owned<cl_program> program) : program_(std::move(program)) {}

  const gpu::Kernel& kernel(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Kernel>& kernel = kernels_[name];
    if (!kernel) kernel = std::make_shared<Kernel>(program_.get(), name);
    return *kernel;
  }

 private:
  Owned<cl_program> program_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Kernel>> kernels_;
};

class Driver final : public gpu::Driver {
 public:
  explicit Driver(const Device& device)
      : device_(device),
        context_(create_context(device)),
        mapping_queue_(create_queue(context_.get(), device.id, false)) {}

  const gpu::Dialect& dialect() const override { return opencl::dialect(); }

  std::unique_ptr<gpu::Memory> allocate(std::size_t bytes) override {
    // NVIDIA's driver takes any size, and fails only when the buffer is first used.
    if (bytes > device_.memory_bytes) check(CL_INVALID_BUFFER_SIZE, "allocate device memory");
    return std::make_unique<Memory>(create_buffer(context_.get(), CL_MEM_READ_WRITE, bytes), bytes);
  }

  std::unique_ptr<gpu::PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<PinnedMemory>(context_.get(), mapping_queue_.get(), bytes);
  }

  std::unique_ptr<gpu::Queue> make_queue(gpu::CommandLog* log) override {
    return opencl::make_queue(context_.get(), device_.id, log);
  }

  std::unique_ptr<gpu::Module> compile(const std::string& source) override {
    return std::make_unique<Module>(build_program(context_.get(), device_, source));
  }

  std::unique_ptr<gpu::Module> load(const std::string& /*binary*/) override {
    throw DeviceError("OpenCL takes kernels as source text only");
  }

 private:
  Device device_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> mapping_queue_;
};

}  // namespace

std::unique_ptr<gpu::Driver> make_driver(const Device& device) { return std::make_unique<Driver>(device); }

}  // namespace graphynx::opencl
