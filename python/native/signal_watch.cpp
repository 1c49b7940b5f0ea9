#include "signal_watch.hpp"

#include <fcntl.h>
#include <nanobind/nanobind.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <tuple>

namespace graphynx::python {

// It is never destroyed, since its thread waits until the process ends.
struct SignalPipe {
  SignalPipe() {
    // The thread leaves the bytes in the pipe, so it must be woken only by new ones.
    epoll_event wanted{EPOLLIN | EPOLLET, {}};
    if (events < 0 || pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0 ||
        epoll_ctl(events, EPOLL_CTL_ADD, ends[0], &wanted) != 0) {
      const int error = errno;
      for (const int descriptor : {events, ends[0], ends[1]}) close(descriptor);
      throw std::system_error(error, std::generic_category(), "cannot watch for signals");
    }
    std::thread([this] { serve(); }).detach();
  }

  void serve() {
    for (;;) {
      epoll_event event{};
      const int count = epoll_wait(events, &event, 1, -1);
      if (count < 0 && errno != EINTR) return;
      const std::scoped_lock lock(mutex);
      if (count > 0) stop.request_stop();
    }
  }

  void direct_to(const std::stop_source& next) {
    const std::scoped_lock lock(mutex);
    stop = next;
  }

  nanobind::object set_descriptor = nanobind::module_::import_("signal").attr("set_wakeup_fd");
  int events = epoll_create1(EPOLL_CLOEXEC);
  int ends[2] = {-1, -1};
  std::mutex mutex;
  std::stop_source stop{std::nostopstate};
};

namespace {

SignalPipe* process_pipe = nullptr;
// A child has none of its parent's other threads, and must not write to its parent's pipe.
[[maybe_unused]] const int is_dropped_in_children = pthread_atfork(nullptr, nullptr, [] { process_pipe = nullptr; });

// Gives the earlier descriptor. Python refuses on every thread but the main one.
std::optional<int> exchange_descriptor(const SignalPipe& pipe, int descriptor) {
  const auto earlier = nanobind::steal(PyObject_CallFunction(pipe.set_descriptor.ptr(), "i", descriptor));
  if (earlier.is_valid()) return static_cast<int>(PyLong_AsLong(earlier.ptr()));
  PyErr_Clear();
  return {};
}

}  // namespace

SignalWatch::SignalWatch(const std::stop_source& stop)
    : pipe_(process_pipe != nullptr ? process_pipe : (process_pipe = new SignalPipe)) {
  const std::optional<int> earlier = exchange_descriptor(*pipe_, pipe_->ends[1]);
  if (!earlier) {
    pipe_ = nullptr;
    return;
  }
  earlier_descriptor_ = *earlier;
  pipe_->direct_to(stop);
}

SignalWatch::~SignalWatch() {
  if (pipe_ == nullptr) return;
  pipe_->direct_to(std::stop_source(std::nostopstate));
  if (!exchange_descriptor(*pipe_, earlier_descriptor_)) exchange_descriptor(*pipe_, earlier_descriptor_ = -1);
  // An event loop learns of signals only through its own descriptor.
  char numbers[64];
  for (ssize_t count = 0; (count = read(pipe_->ends[0], numbers, sizeof numbers)) > 0;) {
    if (earlier_descriptor_ >= 0) std::ignore = write(earlier_descriptor_, numbers, count);
  }
}

}  // namespace graphynx::python
