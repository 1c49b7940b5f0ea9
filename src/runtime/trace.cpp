#include "runtime/trace.hpp"

#include <nlohmann/json.hpp>

namespace graphynx {

Trace::Span::~Span() {
  if (!trace_.is_on_) return;
  const Clock::time_point end = Clock::now();
  const std::scoped_lock lock(trace_.mutex_);
  trace_.threads_[thread_].push_back({std::string(name_), start_, end});
}

void Trace::add_command(const std::string& stage, unsigned thread, DeviceCommand command) {
  const std::scoped_lock lock(mutex_);
  queues_[stage][thread].push_back(std::move(command));
}

// The viewers group tracks by process, so the host and each stage's queues are given as one each.
std::string Trace::to_json() const {
  const auto micros = [](Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); };
  nlohmann::json events = nlohmann::json::array();
  unsigned process = 0;
  const auto add_name = [&](const char* kind, unsigned track, const std::string& name) {
    events.push_back({{"name", kind}, {"ph", "M"}, {"pid", process}, {"tid", track}, {"args", {{"name", name}}}});
  };
  const auto add_process = [&](const std::string& name, const std::string& track_kind, const Tracks& tracks) {
    ++process;
    add_name("process_name", 0, name);
    for (const auto& [number, spans] : tracks) {
      const unsigned track = process << 16 | number;
      add_name("thread_name", track, track_kind + " " + std::to_string(number));
      for (const DeviceCommand& span : spans) {
        events.push_back({{"name", span.name},
                          {"ph", "X"},
                          {"pid", process},
                          {"tid", track},
                          {"ts", micros(span.start - start_)},
                          {"dur", micros(span.end - span.start)}});
      }
    }
  };
  add_process("host", "thread", threads_);
  for (const auto& [stage, queues] : queues_) add_process(stage, "queue", queues);
  return nlohmann::json{{"traceEvents", events}}.dump() + "\n";
}

}  // namespace graphynx
