#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace graphynx {

// Threads that run tasks in order of arrival. They start when they are needed, and finish all tasks before they end.
class TaskPool {
 public:
  explicit TaskPool(unsigned threads);
  TaskPool(const TaskPool&) = delete;
  TaskPool& operator=(const TaskPool&) = delete;
  // One of its own tasks may be the one to destroy it.
  ~TaskPool();

  // A task must not throw.
  void submit(std::function<void()> task);

 private:
  struct Shared;

  unsigned most_threads_;
  std::shared_ptr<Shared> shared_;
  std::vector<std::thread> threads_;
};

}  // namespace graphynx
