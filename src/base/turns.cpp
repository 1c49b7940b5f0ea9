#include "base/turns.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace graphynx {

bool Turns::wait_for(u64 number) {
  const auto is_decided = [&] { return current_ >= number || last_ < number; };
  // Waits are short, and waking a sleeper takes so long that the whole line would queue up behind it.
  const auto patience = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  while (!is_decided() && std::chrono::steady_clock::now() < patience) std::this_thread::yield();
  if (!is_decided()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, is_decided);
  }
  return number <= last_;
}

void Turns::pass() {
  const std::scoped_lock lock(mutex_);
  ++current_;
  changed_.notify_all();
}

void Turns::abandon_after(u64 number) {
  const std::scoped_lock lock(mutex_);
  last_ = std::min(last_.load(), number);
  changed_.notify_all();
}

}  // namespace graphynx
