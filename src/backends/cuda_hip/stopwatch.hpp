#pragma once

#include <deque>

#include "backends/cuda_hip/context.hpp"
#include "backends/gpu/driver.hpp"

namespace graphynx::cuda_hip {

// Times the commands of a stream, by an event before and after each.
class Stopwatch {
 public:
  Stopwatch(const Context& context, StreamHandle stream) : context_(context), stream_(stream) {}

  void start(std::string_view name);
  void stop() { record(); }
  // Waits for the stream, and adds the commands since the last call.
  void read(gpu::CommandLog& log);

 private:
  void record();

  const Context& context_;
  StreamHandle stream_;
  std::deque<Owned<EventHandle, &EntryPoints::destroy_event>> events_;
  std::size_t recorded_ = 0;
  std::vector<std::string> names_;
};

}  // namespace graphynx::cuda_hip
