#pragma once

#include "backends/cpu/accumulate.hpp"
#include "backends/cpu/block.hpp"
#include "device/shared_groups.hpp"

namespace graphynx::cpu {

// One worker's groups for one aggregate. When they outgrow the cache they go to the shared groups, and it starts anew.
class Aggregator {
 public:
  Aggregator(const GroupLayout& layout, SharedGroups& shared);

  // `arrays` holds a flag and a value for each accumulator.
  void add(const KeyBlock& keys, std::span<const void* const> arrays, const u8* alive, std::size_t rows, u64 sequence);
  void hand_over();

 private:
  void number_rows(const KeyBlock& keys, const u8* alive, std::size_t rows, u32* entries);
  void pick(const Addends& addends, const u32* entries, u32 offset, u64 first_position);

  const GroupLayout& layout_;
  SharedGroups& shared_;
  KeyIndex groups_;
  std::size_t most_groups_;
  bool only_adds_;
  u64 next_position_ = 0;
};

}  // namespace graphynx::cpu
