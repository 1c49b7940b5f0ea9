#pragma once

#include "device/groups.hpp"

namespace graphynx {

// Rows that a worker has put aside by the hash of their key, because their groups are far too many for the cache.
// The groups of one partition are few enough.
class DeferredRows {
 public:
  static constexpr std::size_t partitions = 1024;
  // Memory is given back in sections of so many partitions.
  static constexpr std::size_t section_size = 64;

  // Slots and shares go by higher bits.
  static std::size_t partition_of(u64 hash) { return hash >> 16 & (partitions - 1); }

  virtual ~DeferredRows() = default;
  // Threads may call these at once for different partitions.
  virtual void add_to(KeyIndex& groups, std::size_t partition) const = 0;
  virtual void release(std::size_t section) = 0;
};

// The output of an aggregate, in order of first appearance, from some finished groups and some deferred rows.
// No table of all the groups is ever built.
std::vector<Table> tabulate_by_partition(const Stage& stage, std::size_t output, const GroupLayout& layout,
                                         std::span<const KeyIndex* const> finished,
                                         std::span<const std::unique_ptr<DeferredRows>> deferred, unsigned threads);

}  // namespace graphynx
