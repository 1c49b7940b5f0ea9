#include "runtime/trace.hpp"

#include <nlohmann/json.hpp>

namespace graphynx {

Trace::Span::~Span() {
  if (!trace_.is_on_) return;
  const Clock::time_point end = Clock::now();
  const std::scoped_lock lock(trace_.mutex_);
  trace_.events_.push_back({thread_, name_, start_, end});
}

std::string Trace::to_json() const {
  const auto micros = [](Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); };
  nlohmann::json events = nlohmann::json::array();
  for (const Event& event : events_) {
    events.push_back({{"name", event.name},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", event.thread},
                      {"ts", micros(event.start - start_)},
                      {"dur", micros(event.end - event.start)}});
  }
  return nlohmann::json{{"traceEvents", events}}.dump() + "\n";
}

}  // namespace graphynx
