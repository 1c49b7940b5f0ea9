#pragma once

#include "operators/aggregate/group_results.hpp"

namespace graphynx {

// Puts the groups of some indexes in order of first appearance, in parts that threads can sort on their own.
class GroupOrder {
 public:
  GroupOrder(std::vector<const KeyIndex*> indexes, unsigned threads);

  std::size_t parts() const { return part_starts_.size() - 1; }
  std::vector<FinishedGroup> part(std::size_t number) const;

  struct Place {
    u64 position;
    u32 index;
    u32 entry;
  };

 private:
  std::vector<const KeyIndex*> indexes_;
  LargeVector<Place> places_;
  std::vector<std::size_t> part_starts_{0};
};

}  // namespace graphynx
