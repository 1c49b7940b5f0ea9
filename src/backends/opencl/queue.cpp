#include "backends/opencl/queue.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/errors.hpp"

namespace graphynx::opencl {
namespace {

cl_mem buffer_of(const gpu::Memory& memory, std::size_t offset, std::size_t bytes) {
  ensure(offset <= memory.size() && bytes <= memory.size() - offset, "a range lies within its device memory");
  return static_cast<const Memory&>(memory).buffer();
}

// clFinish can report success for a command that failed: only its event tells.
bool has_finished(cl_event event) {
  cl_int status = CL_COMPLETE;
  check(driver_of(event).clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr),
        "finish its work");
  if (status < 0) check(status, "run a command");
  return status == CL_COMPLETE;
}

struct Mark final : detail::Mark {
  explicit Mark(cl_event made) : event(made) {}

  bool is_done() const override { return has_finished(event.get()); }
  void wait() const override {
    cl_event raw = event.get();
    check(driver_of(raw).clWaitForEvents(1, &raw), "finish its work");
  }

  Owned<cl_event> event;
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

  void launch(const gpu::Kernel& kernel, const Grid& grid, std::span<const gpu::Argument> arguments) override {
    cl_kernel instance = instance_of(static_cast<const Kernel&>(kernel));
    std::vector<Owned<cl_mem>> parts;
    cl_uint index = 0;
    for (const gpu::Argument& argument : arguments) {
      if (const cl_int status = set(instance, index++, argument, parts); status != CL_SUCCESS)
        check(status, ("pass argument " + std::to_string(index) + " to " + kernel.name()).c_str());
    }
    if (grid.shared_bytes != 0)
      check(cl_.clSetKernelArg(instance, index, grid.shared_bytes, nullptr), "give a kernel its shared memory");

    const std::array<std::size_t, 3> group{grid.threads.x, grid.threads.y, grid.threads.z};
    const std::array total{group[0] * grid.groups.x, group[1] * grid.groups.y, group[2] * grid.groups.z};
    submit(kernel.name(), "launch a kernel", cl_.clEnqueueNDRangeKernel, instance, total[1] * total[2] == 1 ? 1 : 3,
           nullptr, total.data(), group.data());
  }

  void wait() override {
    check(cl_.clFinish(queue_.get()), "finish its work");
    for (const Pending& command : std::exchange(pending_, {})) {
      if (has_finished(command.event.get()) && log_ != nullptr) log_->push_back(timing_of(command));
    }
  }

  std::unique_ptr<detail::Mark> mark() override {
    cl_event event = nullptr;
    check(cl_.clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event), "record an event");
    auto made = std::make_unique<Mark>(event);
    check(cl_.clFlush(queue_.get()), "record an event");
    return made;
  }

  void wait_for(const detail::Mark& mark) override {
    cl_event event = static_cast<const Mark&>(mark).event.get();
    check(cl_.clEnqueueBarrierWithWaitList(queue_.get(), 1, &event, nullptr), "wait for an event");
  }

  void* native_handle() const override { return queue_.get(); }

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
    pending_.push_back({Owned<cl_event>(event), std::string(log_ != nullptr ? name : ""), queued});
    // A queue may never be waited for.
    if (log_ == nullptr && pending_.size() % 1024 == 0)
      pending_.erase(pending_.begin(), std::ranges::find_if_not(pending_, [](const Pending& each) {
                       return has_finished(each.event.get());
                     }));
    check(cl_.clFlush(queue_.get()), action);
  }

  // A pointer into a buffer is a buffer of its own, which goes into `parts`.
  cl_int set(cl_kernel kernel, cl_uint index, const gpu::Argument& argument, std::vector<Owned<cl_mem>>& parts) const {
    if (!argument.bytes.empty()) return cl_.clSetKernelArg(kernel, index, argument.bytes.size(), argument.bytes.data());
    if (argument.memory == nullptr) return cl_.clSetKernelArg(kernel, index, sizeof argument.value, &argument.value);
    cl_mem buffer = buffer_of(*argument.memory, argument.value, 0);
    const std::size_t rest = argument.memory->size() - argument.value;
    const cl_buffer_region region{argument.value, argument.extent != 0 ? argument.extent : rest};
    // Writes through buffers that overlap are undefined, so each is no longer than its slice. Sizes are whole words.
    if (rest != 0 && (region.origin != 0 || rest - region.size >= sizeof(std::uint64_t))) {
      buffer = parts
                   .emplace_back(create("pass a slice that starts there", cl_.clCreateSubBuffer, buffer, 0,
                                        CL_BUFFER_CREATE_TYPE_REGION, &region))
                   .get();
    }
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

}  // namespace

Owned<cl_command_queue> create_queue(cl_context context, cl_device_id device, bool is_timed) {
  return create("create a queue", driver_of(context).clCreateCommandQueue, context, device,
                is_timed ? CL_QUEUE_PROFILING_ENABLE : 0);
}

std::unique_ptr<gpu::Queue> make_queue(cl_context context, cl_device_id device, gpu::CommandLog* log) {
  return std::make_unique<Queue>(context, device, log);
}

}  // namespace graphynx::opencl
