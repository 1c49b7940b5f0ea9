#pragma once

#include <functional>
#include <graphynx/error.hpp>
#include <graphynx/grid.hpp>
#include <graphynx/kernel/mark.hpp>
#include <graphynx/kernel/pattern.hpp>
#include <graphynx/kernel/tape.hpp>
#include <memory>
#include <mutex>
#include <span>

/// What is behind a `Stream`. Nothing here is for users to call.
namespace graphynx::detail {

struct GRAPHYNX_API Allocation {
  virtual ~Allocation() = default;

  /// Tells devices apart. Null for the CPU.
  const void* device = nullptr;
  /// Null where the API has no addresses.
  void* address = nullptr;
};

struct Region {
  std::shared_ptr<Allocation> memory;
  std::size_t offset = 0;
  std::size_t bytes = 0;

  bool overlaps(const Region& other) const {
    return memory == other.memory && offset < other.offset + other.bytes && other.offset < offset + bytes;
  }
};

/// One use of an operation: traced, or else compiled ahead of time.
struct Call {
  std::string_view name;
  Pattern pattern;
  DType::Id a;
  DType::Id b;
  DType::Id out;
  const Tape* tape;
  std::uint64_t key;
  std::span<const std::byte> params;
};

using Command = std::function<void()>;

/// A thread holds `mutex` for each call.
class GRAPHYNX_API Queue {
 public:
  Queue(std::string device_name, const void* device_identity) : name(std::move(device_name)), device(device_identity) {}
  virtual ~Queue() = default;

  /// These four wait.
  virtual Region allocate(std::size_t bytes, bool is_zeroed) = 0;
  virtual void upload(const Region& to, const void* from) = 0;
  virtual void download(void* to, const Region& from) = 0;
  virtual void finish() = 0;

  virtual void copy(const Region& to, const Region& from) = 0;
  /// Null if all is done.
  virtual std::shared_ptr<Mark> mark() = 0;
  /// For a mark of the same device.
  virtual void wait_for(const Mark& mark) = 0;
  virtual Command capture(Command give) { return give; }
  virtual void* native_handle() const { return nullptr; }

  void submit(Command command) const { recording != nullptr ? recording->push_back(std::move(command)) : command(); }
  void require_own(const Region& region) const {
    if (!region.memory) throw DeviceError("a buffer that was never allocated, or was moved from, was given to " + name);
    if (region.memory->device != device) throw DeviceError("a buffer of another device was given to " + name);
  }
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_to_wait() {
    std::unique_lock lock(mutex);
    if (recording != nullptr)
      throw DeviceError("only launches, and copies on the device, can be recorded",
                        "allocate, upload and wait outside `record`");
    return lock;
  }

  const std::string name;
  const void* const device;
  std::recursive_mutex mutex;
  std::vector<Command>* recording = nullptr;
};

struct RawArgument {
  /// Null for a plain value.
  const Region* buffer;
  std::span<const std::byte> bytes;
};
using RawLaunch = std::function<void(const Grid&, std::span<const RawArgument>)>;

class GRAPHYNX_API DeviceQueue : public Queue {
 public:
  using Queue::Queue;

  virtual void prepare(const Call& call) = 0;
  virtual void launch(const Call& call, const Region& a, const Region& b, const Region& out) = 0;
  /// The result takes `mutex` itself.
  virtual RawLaunch load(const std::string& code, const std::string& file_name, const std::string& entry) = 0;
};

/// A new queue on a device such as "cuda:0", or the one that the process shares.
GRAPHYNX_API std::shared_ptr<DeviceQueue> open_queue(std::string_view api, unsigned index, bool is_shared);
GRAPHYNX_API void run_with_copies(DeviceQueue& queue, const Call& call, std::span<const std::byte> a,
                                  std::span<const std::byte> b, std::span<std::byte> out);

}  // namespace graphynx::detail
