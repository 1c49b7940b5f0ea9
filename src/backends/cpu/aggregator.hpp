#pragma once

#include "backends/cpu/block.hpp"
#include "device/groups.hpp"

namespace graphynx::cpu {

// One worker's groups for one aggregate.
class Aggregator {
 public:
  explicit Aggregator(const GroupLayout& layout) : layout_(layout), groups_(layout.shape, layout.own_words) {}

  // `arrays` holds a flag and a value for each accumulator.
  void add(const KeyBlock& keys, std::span<const void* const> arrays, const u8* alive, std::size_t rows, u64 sequence);
  PartialGroups finish() && { return {std::move(groups_.entries()), std::move(groups_.bytes())}; }

 private:
  const GroupLayout& layout_;
  KeyIndex groups_;
  u64 next_position_ = 0;
};

}  // namespace graphynx::cpu
