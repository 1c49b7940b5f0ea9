#pragma once

#include <graphynx/backend.hpp>
#include <map>
#include <mutex>

namespace graphynx {

// What each thread and each queue did when, for Chrome's and Perfetto's trace viewers.
class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  class Span {
   public:
    // `name` must outlive the span.
    Span(Trace& trace, unsigned thread, std::string_view name) : trace_(trace), thread_(thread), name_(name) {}
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span();

   private:
    Trace& trace_;
    unsigned thread_;
    std::string_view name_;
    Clock::time_point start_ = Clock::now();
  };

  explicit Trace(bool is_on) : is_on_(is_on) {}

  bool is_on() const { return is_on_; }
  // Each thread has a queue for each stage on a device.
  void add_command(const std::string& stage, unsigned thread, DeviceCommand command);
  std::string to_json() const;

 private:
  using Tracks = std::map<unsigned, std::vector<DeviceCommand>>;

  bool is_on_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  Tracks threads_;
  std::map<std::string, Tracks> queues_;
};

}  // namespace graphynx
