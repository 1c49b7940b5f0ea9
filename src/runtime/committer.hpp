#pragma once

#include "base/turns.hpp"
#include "runtime/run_state.hpp"

namespace graphynx {

// Whether a target takes its rows in order, from the committer. All others take them from any thread at once.
bool needs_order(const RunState& run, const Port::Target& target);
// Gives some rows to the file, the join or the phase that they are for.
void apply_part(RunState& run, Delivery::Parcel part);
// The sinks of a phase that take their rows in order.
std::vector<Sink*> ordered_sinks_of(const RunState& run, const Phase& phase);
// These two are called in the delivery's turn. The first leaves it with no parts, and the second also takes its bad
// rows.
void apply_parts(RunState& run, Delivery& delivery);
void apply_delivery(RunState& run, Delivery& delivery);

// Applies deliveries in input order, whichever thread finishes first. So outputs keep their order, and of several
// failures it is the earliest that is reported.
class Committer {
 public:
  explicit Committer(RunState& run) : run_(run) {}

  // Returns once few enough deliveries are waiting.
  void commit(u64 sequence, Delivery delivery);
  // Waits for the batch's turn and applies the parts that it has so far, which have grown large.
  void flush(u64 sequence, Delivery& delivery);
  // Applies all that it can. Each thread calls it before it leaves.
  void catch_up() { apply_waiting(~std::size_t{0}); }
  // For a failure that belongs to no batch.
  void fail(std::exception_ptr failure);

  bool should_stop() const { return should_stop_; }
  void rethrow_failure() const;

 private:
  void apply_waiting(std::size_t most);
  bool wait_for(u64 sequence);

  RunState& run_;
  Turns turns_;
  std::mutex mutex_;
  std::map<u64, Delivery> waiting_;
  bool is_applying_ = false;
  std::atomic<bool> should_stop_ = false;
  std::exception_ptr failure_;
};

}  // namespace graphynx
