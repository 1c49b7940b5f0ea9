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

// These run on the calling thread and on the scheduler's, and return when all is done. They rethrow the exception of
// the lowest index, and start no more work after one.

// Calls `work` for each index below `count`, in rising order, on at most that many threads.
void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);
// `work` also gets the number of its thread, below `threads`, to find scratch memory by.
void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t, unsigned)>& work);
// Calls `work(first, size)` for ranges of `grain` items that make up `count`.
void for_each_range(std::size_t count, std::size_t grain, unsigned threads,
                    const std::function<void(std::size_t, std::size_t)>& work);
// Calls `work(0)` to `work(count - 1)`, with a thread for each. One that is done may take a call that has not started.
void on_threads(unsigned count, const std::function<void(unsigned)>& work);

}  // namespace graphynx
