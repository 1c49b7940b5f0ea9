#pragma once

#include <cstdlib>
#include <cstring>
#include <graphynx/kernel/queue.hpp>

namespace graphynx::detail {

/// The CPU does each command as it is given.
class GRAPHYNX_API HostQueue final : public Queue {
 public:
  /// With 0 threads, kernels are the plain loop.
  explicit HostQueue(unsigned thread_count) : Queue("cpu", nullptr), threads(thread_count) {}

  Region allocate(std::size_t bytes, bool /*is_zeroed*/) override {
    struct Memory : Allocation {
      ~Memory() override { std::free(address); }
    };
    const auto memory = std::make_shared<Memory>();
    memory->address = std::calloc(bytes == 0 ? 1 : bytes, 1);
    if (memory->address == nullptr) throw DeviceError("the CPU cannot allocate " + std::to_string(bytes) + " bytes");
    return {memory, 0, bytes};
  }
  void upload(const Region& to, const void* from) override { std::memcpy(start_of(to), from, to.bytes); }
  void download(void* to, const Region& from) override { std::memcpy(to, start_of(from), from.bytes); }
  void finish() override {}
  void copy(const Region& to, const Region& from) override { upload(to, start_of(from)); }
  std::shared_ptr<Mark> mark() override { return nullptr; }
  void wait_for(const Mark& /*mark*/) override {}

  static void* start_of(const Region& region) { return static_cast<char*>(region.memory->address) + region.offset; }

  const unsigned threads;
};

}  // namespace graphynx::detail
