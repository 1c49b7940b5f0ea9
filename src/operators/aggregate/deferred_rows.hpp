#pragma once

#include <atomic>
#include <mutex>

#include "operators/aggregate/groups.hpp"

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

// A table of groups for each partition, which takes deferred rows once there are too many to keep.
class PartitionedGroups {
 public:
  explicit PartitionedGroups(const GroupLayout& layout) : layout_(layout), tables_(DeferredRows::partitions) {}

  // Threads may call this and `take` at once. Each partition is likely to have that many groups.
  void add(const DeferredRows& rows, std::size_t likely_groups);
  std::optional<KeyIndex> take(std::size_t partition);
  std::size_t bytes() const { return bytes_; }

 private:
  struct Partition {
    std::mutex mutex;
    std::optional<KeyIndex> groups;
  };

  const GroupLayout& layout_;
  std::vector<Partition> tables_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::size_t> calls_ = 0;
};

// The output of an aggregate, in order of first appearance, from some groups and some deferred rows.
// No table of all the groups is ever built.
std::vector<Table> tabulate_by_partition(const Stage& stage, std::size_t output, const GroupLayout& layout,
                                         std::span<const KeyIndex* const> finished, PartitionedGroups* partitioned,
                                         std::span<const std::unique_ptr<DeferredRows>> deferred, unsigned threads);

}  // namespace graphynx
