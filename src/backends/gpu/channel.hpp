#pragma once

#include <array>

#include "backends/gpu/driver.hpp"
#include "base/numbers.hpp"

namespace graphynx::gpu {

// Rows on the device. See library/layout.h.
struct Slab {
  u64 offset = 0;
  u64 stride = 0;
  u64 rows = 0;
};

// One thread's line to a device: a queue, pinned memory, and the `work` buffer. Making one is slow, so channels are
// kept from run to run.
class Channel {
 public:
  // Pinned memory that grows when asked for more, losing its contents.
  class Pinned {
   public:
    explicit Pinned(Channel& channel) : channel_(channel) {}
    std::span<char> reserve(std::size_t bytes);

   private:
    Channel& channel_;
    std::unique_ptr<PinnedMemory> memory_;
  };

  explicit Channel(Driver& driver);

  Queue& queue() { return *queue_; }
  // Whether commands are timed from now on.
  void set_tracing(bool is_on);
  // Changes when `allocate` needs more room, though offsets and contents stay.
  const Memory& work() const { return *work_; }

  // `work` is a stack. Memory may be released as soon as the commands that use it are in the queue.
  u64 allocate(std::size_t bytes);
  Slab allocate_slab(std::size_t columns, std::size_t rows);
  u64 mark() const { return used_; }
  void release(u64 mark) { used_ = mark; }
  // Empties `work`, and makes sure of some room.
  void reset(std::size_t likely_bytes);

  // Other device memory, reused where possible.
  std::unique_ptr<Memory> borrow(std::size_t bytes);
  // What `borrow` can give without allocating.
  std::size_t spare_bytes() const { return spare_ ? spare_->size() : 0; }
  void give_back(std::unique_ptr<Memory> memory);

  void upload(const Memory& to, u64 offset, const void* from, std::size_t bytes);
  void download(void* to, const Memory& from, u64 offset, std::size_t bytes);
  // Passes on the bytes moved and the commands timed since the last call.
  void report(Results& results);

  // One is read into while the device works on the other.
  std::array<Pinned, 2> records{Pinned(*this), Pinned(*this)};
  Pinned outbox{*this};
  Pinned inbox{*this};
  Pinned flagged{*this};
  // A place for each aggregate.
  Pinned group_heads{*this};

 private:
  Driver& driver_;
  std::unique_ptr<Memory> work_;
  std::unique_ptr<Memory> spare_;
  u64 used_ = 0;
  u64 uploaded_ = 0;
  u64 downloaded_ = 0;
  bool is_tracing_ = false;
  CommandLog log_;
  // Last, so that it finishes before any memory is freed.
  std::unique_ptr<Queue> queue_;
};

}  // namespace graphynx::gpu
