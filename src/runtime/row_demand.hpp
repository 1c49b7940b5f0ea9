#pragma once

#include "plan/limited_flows.hpp"
#include "runtime/run_state.hpp"

namespace graphynx {

// How many more rows are needed of a phase whose rows all go to `limit` steps. Once none are, the phase stops.
class RowDemand {
 public:
  // Empty if all its rows are needed.
  static std::optional<RowDemand> of(const RunState& run, const Phase& phase);

  // For the limit that needs the most.
  u64 rows_left() const;
  bool is_met() const { return rows_left() == 0; }
  bool is_met_by(const Delivery& delivery) const;
  void count(const Delivery& delivery);

  bool may_drop_rows() const { return flow_.may_drop_rows; }
  bool may_add_rows() const { return flow_.may_add_rows; }

 private:
  explicit RowDemand(LimitedFlow flow) : flow_(std::move(flow)) {}

  // The rows of its ends count down.
  LimitedFlow flow_;
};

}  // namespace graphynx
