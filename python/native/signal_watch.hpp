#pragma once

#include <stop_token>

namespace graphynx::python {

// While it lives, any signal that has a handler in Python requests the stop. So the main thread can do work itself,
// without the GIL, and still come back to Python soon after a Ctrl-C.
//
// Python writes the number of each signal to its wake-up descriptor. The watch puts a pipe in that place, and one
// thread for the whole process sleeps on the pipe. A run that gets no signal wakes no thread.
//
// Make and destroy it with the GIL. On threads other than the main one, which handle no signals, it does nothing.
class SignalWatch {
 public:
  explicit SignalWatch(const std::stop_source& stop);
  ~SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;

 private:
  struct SignalPipe* pipe_;
  int earlier_descriptor_ = -1;
};

}  // namespace graphynx::python
