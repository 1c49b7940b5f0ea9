#pragma once

#include "operators/aggregate/groups.hpp"

namespace graphynx {

struct FinishedGroup {
  const u64* entry;
  const u8* bytes;
};

// Turns keys and accumulators into columns. Throws DataError if an integer sum does not fit.
Table tabulate_groups(const Stage& stage, std::size_t output, const GroupLayout& layout,
                      std::span<const FinishedGroup> groups);

}  // namespace graphynx
