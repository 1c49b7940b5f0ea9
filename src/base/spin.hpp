#pragma once

#include <chrono>
#include <mutex>

// Waking a sleeping thread takes longer than most of our waits, so a thread spins for a moment first.
namespace graphynx {

// Returns whether the condition came true in time.
template <class Condition>
bool spin_until(const Condition& condition, std::chrono::microseconds patience) {
  if (condition()) return true;
  for (const auto end = std::chrono::steady_clock::now() + patience; std::chrono::steady_clock::now() < end;) {
    for (int i = 0; i < 8; ++i) {
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    if (condition()) return true;
  }
  return false;
}

// For a mutex that is only ever held briefly.
inline std::unique_lock<std::mutex> lock_soon(std::mutex& mutex) {
  if (!spin_until([&] { return mutex.try_lock(); }, std::chrono::microseconds(50))) mutex.lock();
  return {mutex, std::adopt_lock};
}

}  // namespace graphynx
