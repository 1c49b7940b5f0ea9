#include "parked_threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

namespace graphynx::python {

// It is never destroyed, since its thread waits until the process ends.
struct ParkedThread {
  // One cpu_set_t holds only 1,024 cores.
  using Cores = std::array<cpu_set_t, 8>;

  [[noreturn]] void serve() {
    for (;;) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return task != nullptr; });
      lock.unlock();
      task();
      lock.lock();
      task = nullptr;
      lock.unlock();
      changed.notify_all();
    }
  }

  void follow_callers_affinity() {
    Cores wanted{};
    if (sched_getaffinity(0, sizeof wanted, wanted.data()) != 0) return;
    if (std::memcmp(wanted.data(), cores.data(), sizeof cores) == 0) return;
    if (pthread_setaffinity_np(thread.native_handle(), sizeof wanted, wanted.data()) == 0) cores = wanted;
  }

  std::mutex mutex;
  std::condition_variable changed;
  // It is empty again once it is done.
  std::function<void()> task;
  Cores cores{};
  ParkedThread* next_idle = nullptr;
  std::thread thread{[this] { serve(); }};
};

namespace {

ParkedThread* first_idle = nullptr;
// A child has none of its parent's other threads.
[[maybe_unused]] const int is_emptied_in_children = pthread_atfork(nullptr, nullptr, [] { first_idle = nullptr; });

}  // namespace

BorrowedThread::BorrowedThread(std::function<void()> task)
    : thread_(first_idle != nullptr ? std::exchange(first_idle, first_idle->next_idle) : new ParkedThread) {
  thread_->follow_callers_affinity();
  {
    const std::scoped_lock lock(thread_->mutex);
    thread_->task = std::move(task);
  }
  thread_->changed.notify_all();
}

bool BorrowedThread::wait_for(double seconds) const {
  std::unique_lock lock(thread_->mutex);
  const auto is_done = [&] { return thread_->task == nullptr; };
  return thread_->changed.wait_for(lock, std::chrono::duration<double>(seconds), is_done);
}

BorrowedThread::~BorrowedThread() { thread_->next_idle = std::exchange(first_idle, thread_); }

}  // namespace graphynx::python
