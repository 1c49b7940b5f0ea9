#pragma once

#include <shared_mutex>

#include "operators/aggregate/distinct_estimate.hpp"
#include "operators/aggregate/fragments.hpp"
#include "operators/resources.hpp"

namespace graphynx {

// The rows and partial groups of an aggregate that has many groups, split by the hash of their keys. Fragments wait in
// a RowStore, which spills them when memory is short. At the end each partition is combined in a table of its own,
// which one thread has in its cache. A partition whose table outgrows that thread's memory is split again.
//
// Memory must follow the groups and not the rows. So when the waiting fragments are several times as large as their
// groups will be, the threads that bring more first fold them into tables that stay.
class GroupPartitions {
 public:
  // Takes the groups of some partitions, and the share of all groups that those are expected to be.
  using TakeGroups = std::function<void(const GroupTable& groups, double share)>;

  GroupPartitions(const GroupLayout& layout, const Resources& resources, HashSplit split);

  HashSplit split() const { return split_; }
  // Threads may add at once.
  void add(Fragments fragments);
  void add(const PartialGroups& groups, unsigned threads = 1);

  // After the last `add`. Threads call `take` at once, with tables that are not empty and have no key in common.
  void combine(unsigned threads, const TakeGroups& take);

 private:
  struct Folded {
    std::mutex mutex;
    std::optional<GroupTable> table;
  };
  struct Folding {
    std::unique_ptr<RowStore> store;
    std::size_t likely_groups = 0;
    std::atomic<std::size_t> next_partition = 0;
    std::atomic<std::size_t> partitions_done = 0;
  };

  std::unique_ptr<RowStore> new_store() const;
  std::size_t likely_groups() const;
  std::size_t likely_table_bytes() const;
  bool should_fold() const;
  void fold(Folding& folding);
  void combine_some(std::size_t first, std::size_t count, std::size_t likely_groups, FragmentReader& reader,
                    const TakeGroups& take);

  const GroupLayout& layout_;
  Resources resources_;
  HashSplit split_;
  std::size_t most_table_bytes_;

  // Threads share this while they add to the store. The one that replaces the store has it alone.
  std::shared_mutex store_mutex_;
  std::unique_ptr<RowStore> store_;
  std::vector<Folded> folded_;
  Reservation folded_bytes_;

  // Guards the members after it.
  std::mutex mutex_;
  std::shared_ptr<Folding> folding_;
  DistinctEstimate first_partition_keys_;
  u64 records_ = 0;
  u64 text_bytes_ = 0;
};

}  // namespace graphynx
