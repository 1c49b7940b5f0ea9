#include "base/task_pool.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace graphynx {

struct TaskPool::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> tasks;
  std::size_t idle = 0;
  bool is_closing = false;

  std::function<void()> take() {
    std::unique_lock lock(mutex);
    ++idle;
    changed.wait(lock, [&] { return is_closing || !tasks.empty(); });
    --idle;
    if (tasks.empty()) return {};
    std::function<void()> task = std::move(tasks.front());
    tasks.pop_front();
    return task;
  }

  void work() {
    while (const std::function<void()> task = take()) task();
  }
};

TaskPool::TaskPool(unsigned threads) : most_threads_(threads), shared_(std::make_shared<Shared>()) {}

TaskPool::~TaskPool() {
  {
    const std::scoped_lock lock(shared_->mutex);
    shared_->is_closing = true;
  }
  shared_->changed.notify_all();
  for (std::thread& thread : threads_) thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
}

void TaskPool::submit(std::function<void()> task) {
  const std::scoped_lock lock(shared_->mutex);
  if (shared_->tasks.size() >= shared_->idle && threads_.size() < most_threads_)
    threads_.emplace_back([shared = shared_] { shared->work(); });
  shared_->tasks.push_back(std::move(task));
  shared_->changed.notify_one();
}

}  // namespace graphynx
