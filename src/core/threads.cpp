#include "core/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <fstream>
#include <thread>
#include <vector>

namespace graphynx {

unsigned usable_cores() {
  cpu_set_t allowed;
  unsigned cores = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = static_cast<unsigned>(CPU_COUNT(&allowed));
  unsigned long quota = 0;
  unsigned long period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = static_cast<unsigned>(std::min<unsigned long>(cores, (quota + period - 1) / period));
  }
  return std::max(cores, 1U);
}

void on_threads(unsigned count, const std::function<void(unsigned)>& work) {
  std::vector<std::exception_ptr> failures(std::max(count, 1U));
  const auto guarded = [&](unsigned index) {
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
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace graphynx
