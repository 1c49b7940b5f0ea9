#pragma once

#include <unistd.h>

#include "native.hpp"

namespace graphynx::python {

// A run in the background, whose threads may call Python. They would die if they did so while the interpreter ends,
// and wait for ever if the thread that waits for them held the GIL.
class LiveReader {
 public:
  // All these are called with the GIL.
  static std::shared_ptr<LiveReader> start(const Graph& graph, const BatchOptions& options,
                                           const nb::dict& run_options);
  static void stop_all();

  void stop();
  // Lets Python handle its signals meanwhile.
  void await();

  std::optional<BatchReader> batches;

 private:
  // A child process has a copy of it, but none of its threads.
  bool is_inherited() const { return getpid() != process_; }

  std::stop_source stop_;
  pid_t process_ = getpid();
};

// `at_end` is called with the report, once the last batch has been taken.
nb::capsule stream_of(const std::shared_ptr<LiveReader>& reader, nb::object at_end);

}  // namespace graphynx::python
