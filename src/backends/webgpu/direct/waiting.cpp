// wgpu finishes nothing unless it is polled. A thread that blocks polls for itself, and one thread polls for all the
// futures and coroutines, for as long as there are any.

#include <list>
#include <thread>

#include "backends/webgpu/direct/transfer.hpp"

namespace graphynx::webgpu::detail {
namespace {

// Sleeps for a small part of the time waited so far, so that short waits are prompt and long ones are cheap.
class Backoff {
 public:
  void pause() const {
    using namespace std::chrono_literals;
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start_;
    if (waited < 200us) return std::this_thread::yield();
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 16, 1ms));
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Poller {
 public:
  void add(std::shared_ptr<Transfer> transfer, std::function<void()> action) {
    const std::scoped_lock lock(mutex_);
    if (!is_running_) std::thread([this] { run(); }).detach();
    is_running_ = true;
    added_.emplace_back(std::move(transfer), std::move(action));
  }

 private:
  using Watched = std::list<std::pair<std::shared_ptr<Transfer>, std::function<void()>>>;

  void run() {
    Watched watched;
    for (Backoff backoff;; backoff.pause()) {
      std::unique_lock lock(mutex_);
      if (!added_.empty()) backoff = {};
      watched.splice(watched.end(), added_);
      is_running_ = !watched.empty();
      if (!is_running_) return;
      lock.unlock();
      watched.remove_if([](const Watched::value_type& each) {
        if (!each.first->advance()) return false;
        each.second();
        return true;
      });
    }
  }

  std::mutex mutex_;
  Watched added_;
  bool is_running_ = false;
};

}  // namespace

bool is_done(Transfer& transfer) { return transfer.advance(); }

void wait_for(Transfer& transfer) {
  for (const Backoff backoff; !transfer.advance();) backoff.pause();
  transfer.rethrow_failure();
}

void when_done(std::shared_ptr<Transfer> transfer, std::function<void()> action) {
  // Never destroyed, since its thread may outlast `main`.
  static auto* const poller = new Poller;
  poller->add(std::move(transfer), std::move(action));
}

void resume_when_done(std::shared_ptr<Transfer> transfer, std::coroutine_handle<> coroutine) {
  when_done(std::move(transfer), [coroutine] { std::thread(coroutine).detach(); });
}

}  // namespace graphynx::webgpu::detail
