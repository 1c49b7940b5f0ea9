#include "base/scheduler.hpp"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <system_error>
#include <thread>
#include <vector>

#include "base/memory_pool.hpp"
#include "base/spin.hpp"

namespace graphynx {
namespace {

// About the serial work between two parallel loops of one run.
constexpr std::chrono::microseconds spin_time(200);
constexpr std::chrono::microseconds time_between_yields(5);
constexpr std::chrono::seconds idle_life(10);

// The thread that is awaited may be queued on this very core, where plain spinning would keep it waiting.
template <class Condition>
bool yield_until(const Condition& condition) {
  return spin_until([&] { return spin_until(condition, time_between_yields) || (std::this_thread::yield(), false); },
                    spin_time);
}

class Scheduler {
 public:
  static Scheduler& get() {
    // Never destroyed, since workers may outlive `main`. The child of a fork has no workers, and starts anew.
    static Scheduler* scheduler = [] {
      ::pthread_atfork(nullptr, nullptr, [] { scheduler = new Scheduler; });
      return new Scheduler;
    }();
    return *scheduler;
  }

  void run(unsigned threads, const std::function<void(unsigned)>& work) {
    Job job{work, threads};
    offer(job);
    work(0);

    std::unique_lock lock = lock_soon(mutex_);
    if (std::erase(jobs_, &job) != 0) offers_ -= job.threads - job.started;
    lock.unlock();
    const auto is_done = [&] { return job.running == 0; };
    if (yield_until(is_done)) return;
    lock.lock();
    job_done_.wait(lock, is_done);
  }

 private:
  struct Job {
    const std::function<void(unsigned)>& work;
    unsigned threads;
    unsigned started = 1;
    std::atomic<unsigned> running = 0;
  };

  void offer(Job& job) {
    std::unique_lock lock = lock_soon(mutex_);
    jobs_.push_back(&job);
    offers_ += job.threads - 1;
    const unsigned missing = offers_ - std::min<unsigned>(offers_, idle_);
    idle_ += missing;
    const bool must_wake = offers_ > idle_ - sleeping_;
    lock.unlock();
    if (must_wake) offered_.notify_all();
    for (unsigned left = missing; left != 0; --left) {
      try {
        std::thread([this] { serve(); }).detach();
      } catch (const std::system_error&) {
        // The process may have no more threads, and those that it has will do the work.
        lock.lock();
        idle_ -= left;
        return;
      }
    }
  }

  void serve() {
    const auto has_offer = [&] { return offers_ != 0; };
    for (;;) {
      if (!yield_until(has_offer)) pool::flush_thread_cache();
      std::unique_lock lock = lock_soon(mutex_);
      ++sleeping_;
      const bool is_needed = offered_.wait_for(lock, idle_life, has_offer);
      --sleeping_;
      --idle_;
      if (!is_needed) return;

      Job& job = *jobs_.front();
      const unsigned number = job.started++;
      if (job.started == job.threads) jobs_.erase(jobs_.begin());
      --offers_;
      ++job.running;
      lock.unlock();
      job.work(number);
      lock = lock_soon(mutex_);
      ++idle_;
      // The job may be gone as soon as this is 0.
      if (--job.running == 0) job_done_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable job_done_;
  // Those with offers left, oldest first.
  std::vector<Job*> jobs_;
  std::atomic<unsigned> offers_ = 0;
  // Workers with no job, and those of them that need waking.
  unsigned idle_ = 0;
  unsigned sleeping_ = 0;
};

}  // namespace

void share_work(unsigned threads, const std::function<void(unsigned)>& work) {
  threads <= 1 ? work(0) : Scheduler::get().run(threads, work);
}

}  // namespace graphynx
