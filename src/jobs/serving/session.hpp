#pragma once

#include <map>

#include "runtime/fixed_work.hpp"

namespace graphynx::serving {

// What a request gives, in the terms of the plan.
struct Answer {
  std::vector<Table> parts;
  std::vector<BadRow> bad_rows;
  // By `unmatched_counter`, those that are not 0.
  std::map<u32, u64> unmatched;
};

// Takes requests through a phase whose stages are all started, with none of the state of a run. It has a worker for
// each stage, and serves one thread at a time.
class Session {
 public:
  // Null unless the plan has just one phase that varies, and it is of that kind.
  static const Phase* phase_of(const PhysicalPlan& plan, const FixedWork& fixed);

  Session(const PhysicalPlan& plan, const Phase& phase, const FixedWork& fixed);

  void serve(const Table& request, Answer& answer);

 private:
  class Router;
  // A column of the answer, among those of the last stage.
  struct Pick {
    std::size_t place;
    bool is_last_use = false;
  };

  void load(const Table& request, std::size_t first, std::size_t rows);
  void run_stage(std::size_t stage, const Table& rows, Answer& answer);

  const Phase& phase_;
  u32 first_unmatched_counter_;
  std::vector<std::unique_ptr<Worker>> workers_;
  // For each column of the phase's entry, its place in a request, or none for the origin.
  std::vector<std::optional<u32>> sources_;
  // For each column of the write, its place in the last port.
  std::vector<Pick> picks_;
  std::size_t batch_rows_;
  // It keeps its room from call to call.
  Table batch_;
};

}  // namespace graphynx::serving
