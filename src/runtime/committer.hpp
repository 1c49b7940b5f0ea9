#pragma once

#include "core/turns.hpp"
#include "runtime/run_state.hpp"

namespace graphynx {

// What one batch gives to files and to later phases.
struct Delivery {
  struct Part {
    Port::Target target;
    // Bytes for a write, or else rows.
    std::string text = {};
    Table rows = {};
  };

  std::vector<Part> parts;
  std::size_t bytes = 0;
  std::vector<LocatedRow> bad_rows;
  bool bad_rows_are_located = false;
  u64 records = 0;
  u64 stored_bytes = 0;
  std::exception_ptr failure;
};

// Applies deliveries in input order, whichever thread finishes first. So outputs keep their order, and of several
// failures it is the earliest that is reported.
class Committer {
 public:
  explicit Committer(RunState& run) : run_(run) {}

  // Returns once few enough deliveries are waiting.
  void commit(u64 sequence, Delivery delivery);
  // Waits for the batch's turn and applies the parts that it has so far, which have grown large.
  void flush(u64 sequence, Delivery& delivery);
  // For a failure that belongs to no batch.
  void fail(std::exception_ptr failure);

  bool should_stop() const { return should_stop_; }
  void rethrow_failure() const;

 private:
  void apply_parts(Delivery& delivery);
  void apply(Delivery& delivery);

  RunState& run_;
  Turns turns_;
  std::mutex mutex_;
  std::map<u64, Delivery> waiting_;
  bool is_applying_ = false;
  std::atomic<bool> should_stop_ = false;
  std::exception_ptr failure_;
};

}  // namespace graphynx
