#include "base/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <graphynx/kernel/resources.hpp>
#include <thread>
#include <vector>

#include "base/stopping.hpp"

namespace graphynx {

void rethrow_first(const std::vector<std::exception_ptr>& failures) {
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

unsigned usable_cores() { return detail::usable_cores(); }

u64 usable_memory() {
  const auto physical = static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE));
  return std::min<u64>(physical, detail::cgroup_limits().memory_bytes);
}

void on_threads(unsigned count, const std::function<void(unsigned)>& work) {
  std::vector<std::exception_ptr> failures(std::max(count, 1U));
  const auto guarded = [&, stop = StopScope::current()](unsigned index) {
    const StopScope scope(stop);
    try {
      work(index);
    } catch (...) {
      failures[index] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (unsigned index = 1; index < count; ++index) others.emplace_back(guarded, index);
    guarded(0);
  }
  rethrow_first(failures);
}

void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  on_threads(std::min<std::size_t>(threads, count), [&](unsigned /*thread*/) {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  });
  rethrow_first(failures);
}

}  // namespace graphynx
