#pragma once

#include <map>

#include "operators/aggregate/aggregation.hpp"
#include "plan/program.hpp"

namespace graphynx {

// The aggregates of a running stage, by output.
class StageGroups {
 public:
  StageGroups(const Program& program, const StageSetup& setup);

  Aggregation& operator[](std::size_t output) { return aggregations_.at(output); }
  // Whether some groups are here, or other processes have some. If not, a back end may give that output by itself.
  bool is_needed_for(std::size_t output) const { return exchange_ != nullptr || !aggregations_.at(output).is_empty(); }
  void leave_out(std::size_t output) { aggregations_.erase(output); }
  // Takes chunks of an output from any thread. Their numbers give their order.
  void add_result(std::size_t output, u64 number, Chunk rows) { stores_.at(output)->add({0, number}, std::move(rows)); }

  void emit(Results& results);

 private:
  const Stage& stage_;
  detail::GroupExchange* exchange_;
  std::map<std::size_t, RowStore*> stores_;
  // The run reports this count together with what the result of that step spills.
  std::atomic<u64>* spilled_by_last_step_;
  std::map<std::size_t, Aggregation> aggregations_;
};

AggregateSetup aggregate_of(const Program& program, std::size_t output);

}  // namespace graphynx
