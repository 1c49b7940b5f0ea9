#include "backends/cuda_hip/queue.hpp"

#include "backends/cuda_hip/stopwatch.hpp"
#include "base/errors.hpp"

namespace graphynx::cuda_hip {
namespace {

DeviceAddress address_of(const gpu::Memory& memory, std::size_t offset, std::size_t bytes) {
  ensure(offset <= memory.size() && bytes <= memory.size() - offset, "a range lies within its device memory");
  return memory.address() + offset;
}

class Mark final : public detail::Mark {
 public:
  Mark(const Context& context, StreamHandle stream)
      : context_(context), event_(context, "create an event", &EntryPoints::create_event, event_without_timing) {
    context.call("record an event", &EntryPoints::record_event, event(), stream);
  }

  bool is_done() const override {
    const Status status = context_.try_call(&EntryPoints::query_event, event());
    if (status != Status::not_ready) context_.api().check(status, "finish its work");
    return status == Status::success;
  }
  void wait() const override { context_.call("finish its work", &EntryPoints::synchronize_event, event()); }
  EventHandle event() const { return event_.get(); }

 private:
  const Context& context_;
  Owned<EventHandle, &EntryPoints::destroy_event> event_;
};

class Queue final : public gpu::Queue {
 public:
  Queue(const Context& context, gpu::CommandLog* log)
      : context_(context),
        stream_(context, "create a stream", &EntryPoints::create_stream, stream_non_blocking),
        log_(log),
        stopwatch_(context, stream_.get()) {}
  ~Queue() override { context_.try_call(&EntryPoints::synchronize, stream_.get()); }

  void upload(const gpu::Memory& to, std::size_t offset, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    submit("upload", "upload", &EntryPoints::upload, address_of(to, offset, bytes), from, bytes, stream_.get());
  }

  void download(void* to, const gpu::Memory& from, std::size_t offset, std::size_t bytes) override {
    if (bytes == 0) return;
    submit("download", "download", &EntryPoints::download, to, address_of(from, offset, bytes), bytes, stream_.get());
  }

  void copy(const gpu::Memory& to, std::size_t to_offset, const gpu::Memory& from, std::size_t from_offset,
            std::size_t bytes) override {
    if (bytes == 0) return;
    submit("copy", "copy on the device", &EntryPoints::copy, address_of(to, to_offset, bytes),
           address_of(from, from_offset, bytes), bytes, stream_.get());
  }

  void zero(const gpu::Memory& memory, std::size_t offset, std::size_t bytes) override {
    if (bytes == 0) return;
    ensure(offset % 8 == 0 && bytes % 8 == 0, "device memory is zeroed in multiples of 8 bytes");
    submit("zero", "zero device memory", &EntryPoints::fill_words, address_of(memory, offset, bytes), 0U,
           bytes / sizeof(unsigned), stream_.get());
  }

  void launch(const gpu::Kernel& kernel, const Grid& grid, std::span<const gpu::Argument> arguments) override {
    values_.resize(arguments.size());
    pointers_.resize(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const gpu::Argument& argument = arguments[i];
      values_[i] = argument.memory != nullptr ? address_of(*argument.memory, argument.value, 0) : argument.value;
      pointers_[i] =
          argument.bytes.empty() ? static_cast<void*>(&values_[i]) : const_cast<std::byte*>(argument.bytes.data());
    }
    const auto& own = static_cast<const Kernel&>(kernel);
    FunctionHandle function = own.function();
    const auto shared = static_cast<int>(std::min<std::size_t>(grid.shared_bytes, INT32_MAX));
    if (shared != 0) own.allow_shared_bytes(shared);
    submit(kernel.name(), "launch a kernel", &EntryPoints::launch, function, grid.groups.x, grid.groups.y,
           grid.groups.z, grid.threads.x, grid.threads.y, grid.threads.z, static_cast<unsigned>(shared), stream_.get(),
           pointers_.data(), nullptr);
  }

  std::unique_ptr<detail::Mark> mark() override { return std::make_unique<Mark>(context_, stream_.get()); }

  void wait_for(const detail::Mark& mark) override {
    context_.call("wait for an event", &EntryPoints::wait_for_event, stream_.get(),
                  static_cast<const Mark&>(mark).event(), 0U);
  }

  // Relaxed, so that other threads may allocate meanwhile.
  std::function<void()> capture(std::function<void()> give) override {
    context_.call("start recording", &EntryPoints::begin_capture, stream_.get(), CaptureMode::relaxed);
    GraphHandle graph = nullptr;
    const auto destroy = [&](GraphHandle made) { context_.try_call(&EntryPoints::destroy_graph, made); };
    std::exception_ptr failure;
    try {
      give();
    } catch (...) {
      failure = std::current_exception();
    }
    const Status status = context_.try_call(&EntryPoints::end_capture, stream_.get(), &graph);
    const std::unique_ptr<OpaqueGraph, decltype(destroy)> owner(graph, destroy);
    if (failure) std::rethrow_exception(failure);
    context_.api().check(status, "finish recording");
    using ReadyGraph = Owned<ReadyGraphHandle, &EntryPoints::destroy_ready_graph>;
    const auto ready =
        std::make_shared<ReadyGraph>(context_, "prepare a recording", &EntryPoints::instantiate_graph, graph, 0ULL);
    // `give` keeps alive the memory that the graph uses.
    return [this, ready, kept = std::move(give)] {
      submit("replay", "replay a recording", &EntryPoints::launch_graph, ready->get(), stream_.get());
    };
  }

  void on_device(const std::function<void()>& work) const override {
    const Context::Entered entered(context_);
    work();
  }

  void* native_handle() const override { return stream_.get(); }

  void wait() override {
    if (log_ != nullptr) return stopwatch_.read(*log_);
    context_.call("finish its work", &EntryPoints::synchronize, stream_.get());
  }

 private:
  template <class... Arguments>
  void submit(std::string_view name, const char* action, Arguments... arguments) {
    if (log_ != nullptr) stopwatch_.start(name);
    context_.call(action, arguments...);
    if (log_ != nullptr) stopwatch_.stop();
  }

  const Context& context_;
  Owned<StreamHandle, &EntryPoints::destroy_stream> stream_;
  gpu::CommandLog* log_;
  Stopwatch stopwatch_;
  // Kept between launches so that a launch allocates nothing.
  std::vector<std::uint64_t> values_;
  std::vector<void*> pointers_;
};

}  // namespace

Kernel::Kernel(const Context& context, ModuleHandle module, const std::string& name)
    : gpu::Kernel(name), context_(context) {
  context.call(("find the kernel " + name).c_str(), &EntryPoints::get_function, &function_, module, name.c_str());
}

// The driver tells their number only by refusing an index past the last. Debuggers report that as an error, so it is
// asked only of users' kernels.
const std::optional<std::vector<std::size_t>>& Kernel::parameter_sizes() const {
  std::call_once(has_asked_, [&] {
    if (context_.api().describe_parameter == nullptr) return;
    std::vector<std::size_t> sizes;
    std::size_t offset = 0;
    std::size_t size = 0;
    Status status{};
    while ((status = context_.try_call(&EntryPoints::describe_parameter, function_, sizes.size(), &offset, &size)) ==
           Status::success)
      sizes.push_back(size);
    if (status == Status::invalid_value) parameter_sizes_ = std::move(sizes);
  });
  return parameter_sizes_;
}

void Kernel::allow_shared_bytes(int bytes) const {
  const std::scoped_lock lock(allowing_);
  if (bytes <= allowed_bytes_ || context_.api().set_function_attribute == nullptr) return;
  context_.call("give a kernel that much shared memory", &EntryPoints::set_function_attribute, function_,
                most_shared_bytes_attribute, bytes);
  allowed_bytes_ = bytes;
}

std::unique_ptr<gpu::Queue> make_queue(const Context& context, gpu::CommandLog* log) {
  return std::make_unique<Queue>(context, log);
}

std::unique_ptr<detail::Mark> make_mark(const Context& context, StreamHandle stream) {
  return std::make_unique<Mark>(context, stream);
}

}  // namespace graphynx::cuda_hip
