#pragma once

#include <graphynx/verify.hpp>

#include "jobs/verify/comparison.hpp"
#include "runtime/run_state.hpp"

namespace graphynx::verification {

// One run on each device, in which the rows after some nodes are compared.
class Trial {
 public:
  struct Tap {
    NodeId node;
    std::vector<ExprPtr> columns;
  };

  // Of a pruned graph. Its own writes are dropped, but still decide what is computed.
  Trial(const TypedGraph& graph, const std::vector<Tap>& taps, const VerifyOptions& options, RunOptions run_options,
        const Tables& inputs);

  // The step is left for the caller to name.
  std::optional<Divergence> divergence_at(std::size_t tap) const;
  bool has_same_bad_rows() const { return sides_[0].bad_rows == sides_[1].bad_rows; }
  // The first row that only one device set aside, or stopped at.
  std::optional<Divergence> divergence_in_bad_rows() const;
  bool has_failed() const { return sides_[0].failure || sides_[1].failure; }

  const Comparison& comparison(std::size_t tap) const { return comparisons_[tap]; }
  const Report& report(std::size_t side) const { return sides_.at(side).report; }

 private:
  struct Side {
    std::string device;
    std::unique_ptr<const PhysicalPlan> plan = {};
    Report report = {};
    // Origins and nodes, in order.
    std::vector<std::pair<u64, NodeId>> bad_rows = {};
    std::optional<DataError> failure = {};
  };

  void run(std::size_t side, const TypedGraph& tapped, RunOptions options, const Tables& inputs);
  Divergence at_row(u64 origin, std::string what) const;

  std::vector<Tap> taps_;
  std::deque<Comparison> comparisons_;
  std::array<Side, 2> sides_;
};

}  // namespace graphynx::verification
