#pragma once

#include <cstdint>
#include <functional>
#include <graphynx/backend.hpp>
#include <graphynx/grid.hpp>
#include <graphynx/kernel/mark.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// All that the GPU operators need of an API. Failures throw DeviceError. Any thread may call a Driver, a
// Module or a Memory; a Queue has one user at a time, though not always on the same thread.
namespace graphynx::gpu {

// Our own kernels have work groups of this many threads.
inline constexpr unsigned group_size = 128;

// The spellings that turn the common C subset into one API's language.
struct Dialect {
  std::string_view name;
  // Source text that defines the names listed in library/README.md. It comes before all other code.
  std::string_view prelude;
};

class Memory {
 public:
  virtual ~Memory() = default;
  virtual std::size_t size() const = 0;
  // Where kernels see it, or 0 if the API does not say.
  virtual std::uint64_t address() const { return 0; }
  // It may be dropped with work still pending on it. Drivers allow that of their own memory, but a lender does not.
  virtual void outlast_pending_work() const {}
};

// Page-locked host memory, aligned to at least 64 bytes.
class PinnedMemory {
 public:
  virtual ~PinnedMemory() = default;
  virtual std::span<char> bytes() = 0;
};

// A kernel parameter: a pointer into `memory` if that is set, else `bytes` if there are any, else a `u64`.
struct Argument {
  Argument(const Memory& buffer, std::size_t offset = 0, std::size_t reach = 0)
      : memory(&buffer), value(offset), extent(reach) {}
  Argument(std::span<const std::byte> plain) : bytes(plain) {}
  Argument(std::uint64_t number) : value(number) {}

  const Memory* memory = nullptr;
  std::span<const std::byte> bytes;
  std::uint64_t value = 0;
  // The bytes that a pointer reaches, or 0 for all the rest.
  std::size_t extent = 0;
};

class Kernel {
 public:
  explicit Kernel(std::string name) : name_(std::move(name)) {}
  virtual ~Kernel() = default;

  const std::string& name() const { return name_; }
  // Throws if a launch would not fit its parameters, which a driver might crash on.
  void check(const Grid& grid, std::span<const Argument> arguments) const;

 protected:
  // What the driver tells of them. A size of 0 is unknown.
  virtual const std::optional<std::vector<std::size_t>>& parameter_sizes() const { return parameter_sizes_; }

  mutable std::optional<std::vector<std::size_t>> parameter_sizes_;
  bool takes_shared_memory_last_ = false;

 private:
  std::string name_;
};

class Module {
 public:
  virtual ~Module() = default;
  // Lives as long as the module. Several queues may launch it at once.
  virtual const Kernel& kernel(const std::string& name) = 0;
};

// Commands run in order and return at once, except that a copy of unpinned memory may block. Host memory, pinned
// or not, must stay as it is until `wait`. Destroying a queue waits for it.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual void upload(const Memory& to, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const Memory& from, std::size_t offset, std::size_t bytes) = 0;
  virtual void copy(const Memory& to, std::size_t to_offset, const Memory& from, std::size_t from_offset,
                    std::size_t bytes) = 0;
  // Offset and size are multiples of 8.
  virtual void zero(const Memory& memory, std::size_t offset, std::size_t bytes) = 0;
  virtual void launch(const Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) = 0;
  // Rounds `threads` up to whole groups. Like the copies, it does nothing for a count of 0.
  void launch(const Kernel& kernel, std::size_t threads, std::initializer_list<Argument> arguments);
  virtual void wait() = 0;

  virtual std::unique_ptr<detail::Mark> mark() = 0;
  // Later commands wait for a mark of another queue of the device.
  virtual void wait_for(const detail::Mark& mark) = 0;
  // What repeats the commands that `give` gives this queue, at less cost where the API has graphs.
  virtual std::function<void()> capture(std::function<void()> give) { return give; }
  // Makes the device the thread's meanwhile, as a maker's libraries need.
  virtual void on_device(const std::function<void()>& work) const { work(); }
  // The stream or the command queue.
  virtual void* native_handle() const = 0;
};

using CommandLog = std::vector<DeviceCommand>;

// One open device. It outlives all that it makes, and may put off its slow start until it first makes something.
class Driver {
 public:
  virtual ~Driver() = default;
  virtual const Dialect& dialect() const = 0;
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) = 0;
  // With a log, which must outlive it, the queue times its commands and adds them there when it is waited for.
  virtual std::unique_ptr<Queue> make_queue(CommandLog* log) = 0;
  // Arithmetic is IEEE: no contraction into fma, no flush to zero, and correctly rounded division and square root.
  // Binaries are cached on disk.
  virtual std::unique_ptr<Module> compile(const std::string& source) = 0;
  // Throws if `compile` has no compiler. `load` needs none.
  virtual void require_compiler() const {}
  // PTX, a cubin or HSACO.
  virtual std::unique_ptr<Module> load(const std::string& binary) = 0;
  // A caller's own memory, and the point that its own stream has reached. Null where the API has no addresses.
  virtual std::unique_ptr<Memory> borrow(std::uint64_t /*address*/, std::size_t /*bytes*/) { return nullptr; }
  virtual std::unique_ptr<detail::Mark> mark_of(void* /*stream*/) { return nullptr; }
};

struct Libraries;

// One GPU API, loaded at run time.
struct Api {
  std::string_view name;
  // Of the files that a `kernel` step can give it.
  std::span<const std::string_view> extensions;
  // Large enough to hide a batch's commands, about 30 µs on CUDA, and small enough to be quick to pin.
  std::size_t batch_bytes;
  // One entry per device, or a single unusable one that says why there is none. Never throws.
  std::vector<DeviceInfo> (*list)();
  std::unique_ptr<Driver> (*open)(unsigned index);
  const Libraries* libraries = nullptr;
};

}  // namespace graphynx::gpu
