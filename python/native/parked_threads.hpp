#pragma once

#include <functional>

namespace graphynx::python {

// A thread that waits for tasks, and is reused by later calls. Starting one costs a small run a third of its time.
// Make and destroy it with the GIL, which guards the list of idle threads. Its task must be done by then.
class BorrowedThread {
 public:
  // The task must not throw. It runs on the cores that the calling thread may use.
  explicit BorrowedThread(std::function<void()> task);
  ~BorrowedThread();
  BorrowedThread(const BorrowedThread&) = delete;
  BorrowedThread& operator=(const BorrowedThread&) = delete;

  // Whether the task is done.
  bool wait_for(double seconds) const;

 private:
  struct ParkedThread* thread_;
};

}  // namespace graphynx::python
