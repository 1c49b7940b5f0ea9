#pragma once

#include <functional>

namespace graphynx {

// The cores that this process may use, by its affinity and its container's quota.
unsigned usable_cores();

// Calls `work(0)` on this thread and `work(1)` to `work(count - 1)` on others, waits for all, and rethrows the
// first exception.
void on_threads(unsigned count, const std::function<void(unsigned)>& work);

}  // namespace graphynx
