#pragma once

#include <graphynx/backend.hpp>

#include "operators/aggregate/aggregation.hpp"

namespace graphynx {

// Carries an aggregate's groups from the parts of a job to the run that merges them. Their layout then does not depend
// on the steps that are fused with it, since processes may have different devices.
class detail::GroupExchange {
 public:
  virtual ~GroupExchange() = default;
  // Called when all workers have merged theirs. False if it has taken them, so that there is nothing to emit.
  virtual bool trade(NodeId aggregate, Aggregation& groups) = 0;
};

// Has these groups appear so many batches later in the input. Returns a count of batches that then covers them all.
u64 move_later(std::span<u64> entries, const GroupLayout& layout, u64 batches);

}  // namespace graphynx
