#include "backends/cuda/driver.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "backends/cuda/stopwatch.hpp"
#include "core/errors.hpp"

namespace graphynx::cuda {
namespace {

class Memory final : public gpu::Memory {
 public:
  Memory(const Context& context, std::size_t bytes)
      : address_(context, "allocate device memory", &EntryPoints::allocate, std::max<std::size_t>(bytes, 1)),
        size_(bytes) {}

  std::size_t size() const override { return size_; }
  DeviceAddress address() const { return address_.get(); }

 private:
  Owned<DeviceAddress, &EntryPoints::free> address_;
  std::size_t size_;
};

DeviceAddress address_of(const gpu::Memory& memory, std::size_t offset, std::size_t bytes) {
  ensure(offset <= memory.size() && bytes <= memory.size() - offset, "a range lies within its device memory");
  return static_cast<const Memory&>(memory).address() + offset;
}

class PinnedMemory final : public gpu::PinnedMemory {
 public:
  PinnedMemory(const Context& context, std::size_t bytes)
      : address_(context, "allocate pinned memory", &EntryPoints::allocate_host, std::max<std::size_t>(bytes, 1), 0U),
        size_(bytes) {}

  std::span<char> bytes() override { return {static_cast<char*>(address_.get()), size_}; }

 private:
  Owned<void*, &EntryPoints::free_host> address_;
  std::size_t size_;
};

class Kernel final : public gpu::Kernel {
 public:
  Kernel(const Context& context, ModuleHandle module, const std::string& name) : gpu::Kernel(name) {
    context.call(("find the kernel " + name).c_str(), &EntryPoints::get_function, &function_, module, name.c_str());
  }

  FunctionHandle function() const { return function_; }

 private:
  FunctionHandle function_ = nullptr;
};

class Module final : public gpu::Module {
 public:
  Module(const Context& context, const std::string& binary)
      : context_(context), module_(context, "load compiled kernels", &EntryPoints::load_module, binary.data()) {}

  const gpu::Kernel& kernel(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    return kernels_.try_emplace(name, context_, module_.get(), name).first->second;
  }

 private:
  const Context& context_;
  Owned<ModuleHandle, &EntryPoints::unload_module> module_;
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;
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

  void launch(const gpu::Kernel& kernel, std::size_t threads, std::initializer_list<gpu::Argument> arguments) override {
    if (threads == 0) return;
    ensure(threads <= UINT32_MAX, "a thread's index fits 32 bits");
    values_.clear();
    for (const gpu::Argument& argument : arguments) {
      values_.push_back(argument.memory != nullptr ? address_of(*argument.memory, 0, 0) : argument.value);
    }
    pointers_.clear();
    for (std::uint64_t& value : values_) pointers_.push_back(&value);

    const auto groups = static_cast<unsigned>((threads + gpu::group_size - 1) / gpu::group_size);
    submit(kernel.name(), "launch a kernel", &EntryPoints::launch, static_cast<const Kernel&>(kernel).function(),
           groups, 1U, 1U, gpu::group_size, 1U, 1U, 0U, stream_.get(), pointers_.data(), nullptr);
  }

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

class Driver final : public gpu::Driver {
 public:
  Driver(const EntryPoints& api, DeviceHandle device, const gpu::Dialect& dialect, Compile compile)
      : context_(api, device), dialect_(dialect), compile_(std::move(compile)) {}

  const gpu::Dialect& dialect() const override { return dialect_; }

  std::unique_ptr<gpu::Memory> allocate(std::size_t bytes) override {
    return std::make_unique<Memory>(context_, bytes);
  }

  std::unique_ptr<gpu::PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<PinnedMemory>(context_, bytes);
  }

  std::unique_ptr<gpu::Queue> make_queue(gpu::CommandLog* log) override {
    return std::make_unique<Queue>(context_, log);
  }

  std::unique_ptr<gpu::Module> compile(const std::string& source) override {
    return std::make_unique<Module>(context_, compile_(source));
  }

 private:
  Context context_;
  const gpu::Dialect& dialect_;
  Compile compile_;
};

}  // namespace

std::unique_ptr<gpu::Driver> make_driver(const EntryPoints& api, DeviceHandle device, const gpu::Dialect& dialect,
                                         Compile compile) {
  return std::make_unique<Driver>(api, device, dialect, std::move(compile));
}

}  // namespace graphynx::cuda
