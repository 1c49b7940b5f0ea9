#include "operators/aggregate/group_exchange.hpp"

#include <algorithm>

namespace graphynx {

u64 move_later(std::span<u64> entries, const GroupLayout& layout, u64 batches) {
  const u64 shift = position_of(batches, 0);
  u64 latest = shift;
  for (std::size_t at = 0; at < entries.size(); at += layout.stride()) {
    u64* const own = &entries[at + layout.key_words()];
    latest = std::max(latest, ~(own[0] -= shift));
    for (const auto& [kind, offset] : layout.accumulators) {
      if (own[offset] == 0) continue;
      if (kind == Accumulation::first || kind == Accumulation::first_text)
        latest = std::max(latest, ~(own[offset] -= shift));
      if (kind == Accumulation::last || kind == Accumulation::last_text)
        latest = std::max(latest, own[offset] += shift);
    }
  }
  return (latest >> 32) + 1;
}

}  // namespace graphynx
