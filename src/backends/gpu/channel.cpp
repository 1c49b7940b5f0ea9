#include "backends/gpu/channel.hpp"

#include <algorithm>
#include <utility>

namespace graphynx::gpu {
namespace {

// Sizes differ a little from batch to batch, and allocating stalls the whole device.
std::size_t with_slack(std::size_t bytes) { return round_up(bytes + bytes / 4 + 1, 64 << 10); }

}  // namespace

std::span<char> Channel::Pinned::reserve(std::size_t bytes) {
  if (!memory_ || memory_->bytes().size() < bytes) {
    if (memory_) channel_.queue().wait();
    // Pinning is slow, and a large buffer is most often a batch, whose size is steady.
    const bool is_steady = !memory_ && bytes >= std::size_t{1} << 20;
    memory_.reset();
    memory_ = channel_.driver_.allocate_pinned(is_steady ? bytes : with_slack(bytes));
  }
  return memory_->bytes().first(bytes);
}

Channel::Channel(Driver& driver) : driver_(driver), queue_(driver.make_queue(nullptr)) {}

void Channel::set_tracing(bool is_on) {
  if (is_on != is_tracing_) queue_ = driver_.make_queue(is_on ? &log_ : nullptr);
  is_tracing_ = is_on;
  log_.clear();
}

void Channel::reset(std::size_t likely_bytes) {
  used_ = 0;
  allocate(likely_bytes);
  used_ = 0;
}

u64 Channel::allocate(std::size_t bytes) {
  const u64 offset = used_;
  const u64 end = offset + round_up(bytes, 256);
  if (!work_ || end > work_->size()) {
    std::unique_ptr<Memory> larger =
        driver_.allocate(with_slack(std::max<u64>(end, work_ ? work_->size() * 3 / 2 : 0)));
    if (work_) queue_->copy(*larger, 0, *work_, 0, offset);
    queue_->wait();
    work_ = std::move(larger);
  }
  used_ = end;
  return offset;
}

Slab Channel::allocate_slab(std::size_t columns, std::size_t rows) {
  const std::size_t stride = round_up(rows, group_size);
  return {allocate(columns * stride * sizeof(u64)), stride, rows};
}

std::unique_ptr<Memory> Channel::borrow(std::size_t bytes) {
  return spare_ && spare_->size() >= bytes ? std::move(spare_) : driver_.allocate(with_slack(bytes));
}

void Channel::give_back(std::unique_ptr<Memory> memory) {
  queue_->wait();
  if (!spare_ || spare_->size() < memory->size()) spare_ = std::move(memory);
}

void Channel::upload(const Memory& to, u64 offset, const void* from, std::size_t bytes) {
  queue_->upload(to, offset, from, bytes);
  uploaded_ += bytes;
}

void Channel::download(void* to, const Memory& from, u64 offset, std::size_t bytes) {
  queue_->download(to, from, offset, bytes);
  downloaded_ += bytes;
}

void Channel::report(Results& results) {
  for (const DeviceCommand& command : std::exchange(log_, {})) results.trace(command);
  results.count_transfer(std::exchange(uploaded_, 0), std::exchange(downloaded_, 0));
}

}  // namespace graphynx::gpu
