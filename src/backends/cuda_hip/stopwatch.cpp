#include "backends/cuda_hip/stopwatch.hpp"

namespace graphynx::cuda_hip {

void Stopwatch::record() {
  if (recorded_ == events_.size()) events_.emplace_back(context_, "create an event", &EntryPoints::create_event, 0U);
  context_.call("record an event", &EntryPoints::record_event, events_[recorded_].get(), stream_);
  ++recorded_;
}

void Stopwatch::start(std::string_view name) {
  // A command that failed has no end.
  names_.resize(recorded_ / 2);
  recorded_ = 2 * names_.size();
  names_.emplace_back(name);
  record();
}

// One more event passes just before the wait ends, which ties the device's clock to the host's.
void Stopwatch::read(gpu::CommandLog& log) {
  using Clock = std::chrono::steady_clock;
  const std::size_t commands = recorded_ / 2;
  record();
  context_.call("finish its work", &EntryPoints::synchronize, stream_);
  const Clock::time_point now = Clock::now();
  const auto time_of = [&](std::size_t event) {
    float milliseconds = 0;
    context_.call("time a command", &EntryPoints::elapsed_time, &milliseconds, events_[event].get(),
                  events_[recorded_ - 1].get());
    return now - std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double, std::milli>(milliseconds));
  };
  for (std::size_t i = 0; i < commands; ++i) log.push_back({names_[i], time_of(2 * i), time_of(2 * i + 1)});
  recorded_ = 0;
}

}  // namespace graphynx::cuda_hip
