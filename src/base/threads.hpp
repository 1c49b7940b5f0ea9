#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx {

// The cores that this process may use, by its affinity and its container's quota.
unsigned usable_cores();
// The same of memory, in bytes.
u64 usable_memory();

void rethrow_first(const std::vector<std::exception_ptr>& failures);

// Calls `work(0)` on this thread and `work(1)` to `work(count - 1)` on others, waits for all, and rethrows the
// first exception.
void on_threads(unsigned count, const std::function<void(unsigned)>& work);

// Calls `work` for each index below `count`, on at most that many threads. It rethrows the exception of the lowest.
void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace graphynx
