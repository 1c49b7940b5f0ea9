#include "base/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <graphynx/kernel/resources.hpp>
#include <mutex>
#include <tuple>
#include <vector>

#include "base/scheduler.hpp"
#include "base/stopping.hpp"

namespace graphynx {

void rethrow_first(const std::vector<std::exception_ptr>& failures) {
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

unsigned usable_cores() { return detail::usable_cores(); }

u64 usable_memory() {
  static const auto physical = static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE));
  return std::min<u64>(physical, detail::cgroup_limits().memory_bytes);
}

void on_threads(unsigned count, const std::function<void(unsigned)>& work) {
  for_each_index(std::max(count, 1U), count, [&](std::size_t index) { work(static_cast<unsigned>(index)); });
}

void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  for_each_index(count, threads, [&](std::size_t index, unsigned /*worker*/) { work(index); });
}

void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t, unsigned)>& work) {
  if (count <= 1 || threads <= 1) {
    for (std::size_t index = 0; index < count; ++index) work(index, 0);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  share_work(static_cast<unsigned>(std::min<std::size_t>(threads, count)),
             [&, stop = StopScope::current()](unsigned worker) {
               const StopScope scope(stop);
               for (std::size_t index = next++; index < count; index = next++) {
                 try {
                   work(index, worker);
                 } catch (...) {
                   next = count;
                   const std::scoped_lock lock(mutex);
                   if (index < first_failed)
                     std::tie(first_failed, failure) = std::pair(index, std::current_exception());
                 }
               }
             });
  if (failure) std::rethrow_exception(failure);
}

void for_each_range(std::size_t count, std::size_t grain, unsigned threads,
                    const std::function<void(std::size_t, std::size_t)>& work) {
  for_each_index((count + grain - 1) / grain, threads,
                 [&](std::size_t index) { work(index * grain, std::min(grain, count - index * grain)); });
}

}  // namespace graphynx
