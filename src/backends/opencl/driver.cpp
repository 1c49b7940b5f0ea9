#include "backends/opencl/driver.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "backends/opencl/api.hpp"
#include "backends/opencl/program.hpp"
#include "core/errors.hpp"

namespace graphynx::opencl {
namespace {

Owned<cl_context> create_context(const Device& device) {
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(device.platform), 0};
  return create("open the device", driver_of(device.id).clCreateContext, properties.data(), 1, &device.id, nullptr,
                nullptr);
}

Owned<cl_command_queue> create_queue(cl_context context, cl_device_id device, bool is_timed) {
  return create("create a queue", driver_of(context).clCreateCommandQueue, context, device,
                is_timed ? CL_QUEUE_PROFILING_ENABLE : 0);
}

Owned<cl_mem> create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes) {
  return create("allocate memory", driver_of(context).clCreateBuffer, context, flags, std::max<std::size_t>(bytes, 1),
                nullptr);
}

class Memory final : public gpu::Memory {
 public:
  Memory(cl_context context, std::size_t bytes)
      : buffer_(create_buffer(context, CL_MEM_READ_WRITE, bytes)), size_(bytes) {}

  std::size_t size() const override { return size_; }
  cl_mem buffer() const { return buffer_.get(); }

 private:
  Owned<cl_mem> buffer_;
  std::size_t size_;
};

cl_mem buffer_of(const gpu::Memory& memory, std::size_t offset, std::size_t bytes) {
  ensure(offset <= memory.size() && bytes <= memory.size() - offset, "a range lies within its device memory");
  return static_cast<const Memory&>(memory).buffer();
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

// A cl_kernel holds its arguments, so threads cannot share one. This is the recipe from which each queue makes its own.
class Kernel final : public gpu::Kernel, public std::enable_shared_from_this<Kernel> {
 public:
  Kernel(cl_program program, std::string name) : gpu::Kernel(std::move(name)), program_(program) {
    // Refuses an unknown name now, not at the first launch.
    instantiate();
  }

  Owned<cl_kernel> instantiate() const {
    return create(("find the kernel " + name()).c_str(), driver_of(program_).clCreateKernel, program_, name().c_str());
  }

 private:
  cl_program program_;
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

class Queue final : public gpu::Queue {
 public:
  Queue(cl_context context, cl_device_id device, gpu::CommandLog* log)
      : cl_(driver_of(context)), queue_(create_queue(context, device, log != nullptr)), log_(log) {}
  ~Queue() override { cl_.clFinish(queue_.get()); }

  void upload(const gpu::Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    submit("upload", "upload", cl_.clEnqueueWriteBuffer, buffer_of(to, offset, bytes), CL_FALSE, offset, bytes, from);
  }

  void download(void* to, const gpu::Memory& from, std::size_t offset, std::size_t bytes) override {
    if (bytes == 0) return;
    submit("download", "download", cl_.clEnqueueReadBuffer, buffer_of(from, offset, bytes), CL_FALSE, offset, bytes,
           to);
  }

  void copy(const gpu::Memory& to, std::size_t to_offset, const gpu::Memory& from, std::size_t from_offset,
            std::size_t bytes) override {
    if (bytes == 0) return;
    submit("copy", "copy on the device", cl_.clEnqueueCopyBuffer, buffer_of(from, from_offset, bytes),
           buffer_of(to, to_offset, bytes), from_offset, to_offset, bytes);
  }

  void zero(const gpu::Memory& memory, std::size_t offset, std::size_t bytes) override {
    if (bytes == 0) return;
    ensure(offset % 8 == 0 && bytes % 8 == 0, "device memory is zeroed in multiples of 8 bytes");
    static constexpr cl_uint pattern = 0;
    submit("zero", "zero device memory", cl_.clEnqueueFillBuffer, buffer_of(memory, offset, bytes), &pattern,
           sizeof pattern, offset, bytes);
  }

  void launch(const gpu::Kernel& kernel, std::size_t threads, std::initializer_list<gpu::Argument> arguments) override {
    if (threads == 0) return;
    ensure(threads <= UINT32_MAX, "a thread's index fits 32 bits");
    cl_kernel instance = instance_of(static_cast<const Kernel&>(kernel));
    cl_uint index = 0;
    for (const gpu::Argument& argument : arguments) check(set(instance, index++, argument), "pass an argument");

    const std::size_t group = gpu::group_size;
    const std::size_t total = (threads + group - 1) / group * group;
    submit(kernel.name(), "launch a kernel", cl_.clEnqueueNDRangeKernel, instance, 1, nullptr, &total, &group);
  }

  // clFinish can report success for a command that failed: only its event tells.
  void wait() override {
    check(cl_.clFinish(queue_.get()), "finish its work");
    for (const Pending& command : std::exchange(pending_, {})) {
      cl_int status = CL_COMPLETE;
      check(cl_.clGetEventInfo(command.event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
            "finish its work");
      if (status < 0) check(status, "run a command");
      if (log_ != nullptr) log_->push_back(timing_of(command));
    }
  }

 private:
  struct Instance {
    // A queue may outlive a module, and a later kernel may then get the address of a dead one.
    std::weak_ptr<const Kernel> origin;
    Owned<cl_kernel> kernel;
  };

  struct Pending {
    Owned<cl_event> event;
    std::string name;
    std::chrono::steady_clock::time_point queued;
  };

  // The moment at which it was queued is known on both clocks.
  DeviceCommand timing_of(const Pending& command) const {
    const auto device_time = [&](cl_profiling_info moment) {
      cl_ulong nanoseconds = 0;
      check(cl_.clGetEventProfilingInfo(command.event.get(), moment, sizeof nanoseconds, &nanoseconds, nullptr),
            "time a command");
      return std::chrono::nanoseconds(nanoseconds);
    };
    const auto origin = command.queued - device_time(CL_PROFILING_COMMAND_QUEUED);
    return {command.name, origin + device_time(CL_PROFILING_COMMAND_START),
            origin + device_time(CL_PROFILING_COMMAND_END)};
  }

  // Without the flush a driver may hold the command back until `wait`, and nothing would overlap with the host.
  template <class Function, class... Arguments>
  void submit(std::string_view name, const char* action, Function enqueue, Arguments... arguments) {
    const auto queued = std::chrono::steady_clock::now();
    cl_event event = nullptr;
    check(enqueue(queue_.get(), arguments..., 0, nullptr, &event), action);
    pending_.push_back({Owned<cl_event>(event), std::string(name), queued});
    check(cl_.clFlush(queue_.get()), action);
  }

  cl_int set(cl_kernel kernel, cl_uint index, const gpu::Argument& argument) const {
    if (argument.memory == nullptr) return cl_.clSetKernelArg(kernel, index, sizeof argument.value, &argument.value);
    cl_mem buffer = buffer_of(*argument.memory, 0, 0);
    return cl_.clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&buffer));
  }

  cl_kernel instance_of(const Kernel& kernel) {
    const auto found = instances_.find(&kernel);
    if (found != instances_.end() && !found->second.origin.expired()) return found->second.kernel.get();
    std::erase_if(instances_, [](const auto& entry) { return entry.second.origin.expired(); });
    Instance instance{.origin = kernel.weak_from_this(), .kernel = kernel.instantiate()};
    return instances_.emplace(&kernel, std::move(instance)).first->second.kernel.get();
  }

  const cl_icd_dispatch& cl_;
  Owned<cl_command_queue> queue_;
  gpu::CommandLog* log_;
  std::unordered_map<const Kernel*, Instance> instances_;
  std::vector<Pending> pending_;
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
    return std::make_unique<Memory>(context_.get(), bytes);
  }

  std::unique_ptr<gpu::PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<PinnedMemory>(context_.get(), mapping_queue_.get(), bytes);
  }

  std::unique_ptr<gpu::Queue> make_queue(gpu::CommandLog* log) override {
    return std::make_unique<Queue>(context_.get(), device_.id, log);
  }

  std::unique_ptr<gpu::Module> compile(const std::string& source) override {
    return std::make_unique<Module>(build_program(context_.get(), device_, source));
  }

 private:
  Device device_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> mapping_queue_;
};

}  // namespace

std::unique_ptr<gpu::Driver> make_driver(const Device& device) { return std::make_unique<Driver>(device); }

}  // namespace graphynx::opencl
