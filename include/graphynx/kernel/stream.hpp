#pragma once

#include <algorithm>
#include <graphynx/kernel/host_queue.hpp>
#include <graphynx/kernel/number.hpp>
#include <graphynx/kernel/resources.hpp>
#include <ranges>

namespace graphynx {

/// The targets. `Cpu` is a plain loop on the caller's thread.
struct Cpu {};
struct CpuThreads {};
struct Cuda {
  static constexpr std::string_view api = "cuda";
};
struct Hip {
  static constexpr std::string_view api = "hip";
};
struct OpenCl {
  static constexpr std::string_view api = "opencl";
};
struct WebGpu {
  static constexpr std::string_view api = "webgpu";
};
/// Chosen at run time: see `AutoKernel`.
struct Auto {};

template <class Target>
class Stream;

namespace detail {
template <class Target>
concept OnHost = std::is_same_v<Target, Cpu> || std::is_same_v<Target, CpuThreads>;

[[noreturn]] inline void throw_unequal(std::string_view what, std::size_t a, std::size_t b) {
  throw PipelineError(std::string(what) + " needs arrays of one length, but has " + std::to_string(a) + " and " +
                      std::to_string(b));
}
}  // namespace detail

/// An array that stays on a device. Copies and slices are the same memory, which lives until all have gone.
template <class T, class Target>
class DeviceBuffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "a device buffer holds plain values");

 public:
  DeviceBuffer() = default;

  std::size_t size() const { return region_.bytes / sizeof(T); }
  DeviceBuffer slice(std::size_t first, std::size_t count) const {
    if (first > size() || count > size() - first) {
      throw PipelineError(std::to_string(count) + " values from " + std::to_string(first) +
                          " on do not fit a buffer of " + std::to_string(size()));
    }
    return DeviceBuffer({region_.memory, region_.offset + first * sizeof(T), count * sizeof(T)});
  }
  /// Where the device sees it, for your own CUDA or HIP calls. Null on OpenCL and WebGPU.
  T* data() const {
    return region_.memory && region_.memory->address != nullptr ? static_cast<T*>(detail::HostQueue::start_of(region_))
                                                                : nullptr;
  }

  explicit DeviceBuffer(detail::Region region) : region_(std::move(region)) {}
  const detail::Region& region() const { return region_; }

 private:
  detail::Region region_;
};

/// A point in a stream's work.
class Event {
 public:
  bool is_done() const { return !mark_ || mark_->is_done(); }
  void wait() const {
    if (mark_) mark_->wait();
  }

 private:
  template <class Target>
  friend class Stream;

  const void* device_ = nullptr;
  std::shared_ptr<detail::Mark> mark_;
};

/// Launches with their buffers and parameters, to be given to their stream again. On CUDA and HIP it is a graph.
class Recording {
 public:
  /// It does not wait.
  void replay() const {
    const std::scoped_lock lock(queue_->mutex);
    queue_->recording != nullptr ? queue_->submit(plain_) : captured_();
  }

 private:
  template <class Target>
  friend class Stream;
  Recording(std::shared_ptr<detail::Queue> queue, std::vector<detail::Command> commands)
      : queue_(std::move(queue)),
        plain_([all = std::move(commands)] {
          for (const detail::Command& command : all) command();
        }),
        captured_(queue_->capture(plain_)) {}

  std::shared_ptr<detail::Queue> queue_;
  detail::Command plain_;
  detail::Command captured_;
};

/// A device, and work that runs on it in order. Copies are the same stream, and threads may share one.
template <class Target>
class Stream {
 public:
  /// A new stream on that device. For `CpuThreads` the number is of threads, and 0 is one for each core.
  explicit Stream(unsigned index = 0)
    requires(!std::is_same_v<Target, Auto>)
      : queue_(open(index, false)) {}
  /// The stream of kernels that are given none.
  static Stream shared()
    requires(!std::is_same_v<Target, Auto>)
  {
    static const auto* const first = new Stream(open(0, true));
    return *first;
  }
  /// A new stream on the same device.
  Stream sibling() const {
    if (const auto* host = queue_->device == nullptr ? static_cast<detail::HostQueue*>(queue_.get()) : nullptr)
      return Stream(std::make_shared<detail::HostQueue>(host->threads));
    if constexpr (detail::OnHost<Target>) {
      return *this;
    } else {
      const std::size_t colon = device().find(':');
      return Stream(detail::open_queue(device().substr(0, colon), std::stoul(device().substr(colon + 1)), false));
    }
  }

  /// "cpu", "cuda:0", ...
  const std::string& device() const { return queue_->name; }
  /// A `CUstream`, `hipStream_t`, `cl_command_queue` or `WGPUQueue`.
  void* native_handle() const { return queue_->native_handle(); }

  /// Of zeros.
  template <class T>
  DeviceBuffer<T, Target> allocate(std::size_t count) const {
    return make<T>(count, true);
  }
  template <std::ranges::contiguous_range Values, class T = std::ranges::range_value_t<Values>>
  DeviceBuffer<T, Target> upload(const Values& values) const {
    DeviceBuffer<T, Target> buffer = make<T>(std::ranges::size(values), false);
    copy(values, buffer);
    return buffer;
  }
  template <class T>
  std::vector<T> download(const DeviceBuffer<T, Target>& buffer) const {
    // A vector of bool has no array in it.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> values(buffer.size());
    fetch(values.data(), buffer.region());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// A copy from or to the host waits. One on the device does not.
  template <class T>
  void copy(std::span<const std::type_identity_t<T>> from, const DeviceBuffer<T, Target>& to) const {
    if (from.size() != to.size()) detail::throw_unequal("a copy", from.size(), to.size());
    const auto lock = queue_->lock_to_wait();
    queue_->require_own(to.region());
    if (!from.empty()) queue_->upload(to.region(), from.data());
  }
  template <class T>
  void copy(const DeviceBuffer<T, Target>& from, std::span<std::type_identity_t<T>> to) const {
    if (from.size() != to.size()) detail::throw_unequal("a copy", from.size(), to.size());
    fetch(to.data(), from.region());
  }
  template <class T>
  void copy(const DeviceBuffer<T, Target>& from, const DeviceBuffer<T, Target>& to) const {
    if (from.size() != to.size()) detail::throw_unequal("a copy", from.size(), to.size());
    if (from.region().overlaps(to.region())) throw PipelineError("the two sides of a copy overlap");
    const std::scoped_lock lock(queue_->mutex);
    queue_->require_own(from.region());
    queue_->require_own(to.region());
    if (from.size() != 0) queue_->submit([queue = queue_.get(), from, to] { queue->copy(to.region(), from.region()); });
  }

  /// Waits for all its work.
  void finish() const {
    const auto lock = queue_->lock_to_wait();
    queue_->finish();
  }
  /// Marks the work that it has been given so far.
  Event event() const {
    const auto lock = queue_->lock_to_wait();
    Event made;
    made.device_ = queue_->device;
    made.mark_ = queue_->mark();
    return made;
  }
  /// Holds back its later work. The host waits only if the event is of another device.
  void wait_for(const Event& event) const {
    const auto lock = queue_->lock_to_wait();
    event.mark_&& event.device_ == queue_->device ? queue_->wait_for(*event.mark_) : event.wait();
  }

  /// Notes the launches and device copies that `give` gives this stream, and runs none of them.
  template <class Give>
  [[nodiscard]] Recording record(const Give& give) const {
    const auto lock = queue_->lock_to_wait();
    std::vector<detail::Command> commands;
    queue_->recording = &commands;
    try {
      give();
    } catch (...) {
      queue_->recording = nullptr;
      throw;
    }
    queue_->recording = nullptr;
    return {queue_, std::move(commands)};
  }

  explicit Stream(std::shared_ptr<detail::Queue> queue) : queue_(std::move(queue)) {}
  const std::shared_ptr<detail::Queue>& queue() const { return queue_; }

 private:
  static std::shared_ptr<detail::Queue> open(unsigned index, [[maybe_unused]] bool is_shared) {
    if constexpr (std::is_same_v<Target, Cpu>) {
      if (index != 0) throw DeviceError("there is only one CPU", "`Stream<CpuThreads>` takes a number of threads");
      return std::make_shared<detail::HostQueue>(0);
    } else if constexpr (std::is_same_v<Target, CpuThreads>) {
      return std::make_shared<detail::HostQueue>(index != 0 ? index : detail::usable_cores());
    } else {
      return detail::open_queue(Target::api, index, is_shared);
    }
  }

  template <class T>
  DeviceBuffer<T, Target> make(std::size_t count, bool is_zeroed) const {
    if (count > PTRDIFF_MAX / sizeof(T))
      throw DeviceError(device() + " cannot allocate " + std::to_string(count) + " values");
    const auto lock = queue_->lock_to_wait();
    return DeviceBuffer<T, Target>(queue_->allocate(count * sizeof(T), is_zeroed));
  }

  void fetch(void* to, const detail::Region& from) const {
    const auto lock = queue_->lock_to_wait();
    queue_->require_own(from);
    if (from.bytes != 0) queue_->download(to, from);
  }

  std::shared_ptr<detail::Queue> queue_;
};

}  // namespace graphynx
