#pragma once

#include <functional>

// The process's one set of worker threads. They start when they are first needed, serve every run, and end after some
// idle seconds. Most code calls the loops of threads.hpp.
namespace graphynx {

// Calls `work(0)` on this thread, and offers `work(1)` to `work(threads - 1)` to the workers. An offer that no worker
// has taken when `work(0)` returns is withdrawn, so a short job never waits for a thread to wake. `work` must not
// throw.
void share_work(unsigned threads, const std::function<void(unsigned)>& work);

}  // namespace graphynx
