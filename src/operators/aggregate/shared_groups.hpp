#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "operators/aggregate/deferred_rows.hpp"
#include "operators/aggregate/group_results.hpp"
#include "operators/aggregate/spilled_groups.hpp"

namespace graphynx {

struct Program;

// The groups of one aggregate, which all workers merge theirs into. They are split by hash into shares with a lock
// each, so that workers seldom wait. A share that outgrows its part of the memory goes to disk, and starts anew.
class SharedGroups {
 public:
  SharedGroups(const GroupLayout& layout, const StageSetup& setup);

  // Returns how many of them are new.
  std::size_t merge(const PartialGroups& groups);
  std::size_t size() const { return size_; }

  // Takes the hashes of the keys in one partition of deferred rows. Returns the bytes that a table of all their groups
  // would have, for each worker.
  std::size_t estimate_table(std::span<const u64> hashes);
  void merge(const DeferredRows& rows);
  // They are merged at the end.
  void keep(std::unique_ptr<DeferredRows> rows);

  std::size_t bytes_for_a_worker() const { return memory_bytes_ / 4 / threads_; }
  // Once all have been merged: the aggregate's output, in order of first appearance.
  void emit(const Stage& stage, std::size_t output, Results& results);
  // Or else the groups as they are, some at a time.
  void hand_over(const std::function<void(const KeyIndex&)>& take);
  const GroupLayout& layout() const { return layout_; }

 private:
  struct Share {
    explicit Share(const GroupLayout& layout) : groups(layout.shape, layout.own_words) {}

    std::mutex mutex;
    KeyIndex groups;
    std::optional<SpilledGroups> spilled;
  };
  struct Arrival {
    u64 hash;
    const u64* entry;
  };

  std::size_t merge_into(KeyIndex& groups, std::span<const Arrival> arrivals, const u8* bytes) const;

  void spill(Share& share);
  void move_partitions_to_shares();
  void merge_into_shares(const DeferredRows& rows);
  void merge_all_into_shares();
  void emit_spilled(const Stage& stage, std::size_t output, Results& results);

  const GroupLayout& layout_;
  unsigned threads_;
  std::size_t memory_bytes_;
  std::atomic<u64> spilled_bytes_ = 0;
  std::deque<Share> shares_;
  std::atomic<std::size_t> size_ = 0;
  std::mutex deferred_mutex_;
  KeyIndex sampled_hashes_{{.words = 1}, 0};
  std::vector<std::unique_ptr<DeferredRows>> deferred_;
  // Made when it is first needed. It cannot spill, and so is given up when memory is short.
  std::optional<PartitionedGroups> partitioned_;
  std::atomic<bool> is_memory_short_ = false;
};

// The aggregates of a running stage, by output.
class StageGroups {
 public:
  StageGroups(const Program& program, const StageSetup& setup);

  SharedGroups& operator[](std::size_t output) { return groups_.at(output); }
  // Whether some groups are here, or other processes have some. If not, a back end may emit that output by itself.
  bool is_needed_for(std::size_t output) const { return exchange_ != nullptr || groups_.at(output).size() != 0; }
  void leave_out(std::size_t output) { groups_.erase(output); }
  void emit(Results& results);

 private:
  const Stage& stage_;
  detail::GroupExchange* exchange_;
  std::map<std::size_t, SharedGroups> groups_;
};

}  // namespace graphynx
