#pragma once

#include "backends/cpu/row_partitions.hpp"
#include "operators/aggregate/shared_groups.hpp"

namespace graphynx::cpu {

// One worker's groups for one aggregate. When they outgrow the cache they go to the shared groups, and it starts anew.
// When those are very many too, it defers rows, for as long as they take less room than their groups would.
class Aggregator {
 public:
  Aggregator(const GroupLayout& layout, SharedGroups& shared);

  // `arrays` holds a flag and a value for each accumulator.
  void add(const KeyBlock& keys, std::span<const void* const> arrays, const u8* alive, std::size_t rows, u64 sequence);
  void hand_over();

 private:
  void merge_groups();
  void defer(const GroupBlock& block);

  const GroupLayout& layout_;
  SharedGroups& shared_;
  KeyIndex groups_;
  std::size_t most_groups_;
  std::unique_ptr<RowPartitions> deferred_;
  std::vector<u64> sampled_hashes_;
  std::size_t table_bytes_ = 0;
  u64 next_position_ = 0;
};

}  // namespace graphynx::cpu
