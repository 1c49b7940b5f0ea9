#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

namespace graphynx {

// What each thread did when, for Chrome's and Perfetto's trace viewers.
class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  class Span {
   public:
    // `name` must outlive the trace.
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
  std::string to_json() const;

 private:
  struct Event {
    unsigned thread;
    std::string_view name;
    Clock::time_point start;
    Clock::time_point end;
  };

  bool is_on_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::vector<Event> events_;
};

}  // namespace graphynx
