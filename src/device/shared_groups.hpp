#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "device/group_results.hpp"

namespace graphynx {

struct Program;

// The groups of one aggregate, which all workers merge theirs into. They are split by hash into shares with a lock
// each, so that workers seldom wait.
class SharedGroups {
 public:
  SharedGroups(const GroupLayout& layout, unsigned threads);

  // Returns how many of them are new.
  std::size_t merge(const PartialGroups& groups);
  std::size_t size() const { return size_; }

  // Once all have been merged: the aggregate's output, in order of first appearance.
  std::vector<Table> tabulate(const Stage& stage, std::size_t output) const;

 private:
  struct Share {
    explicit Share(const GroupLayout& layout) : groups(layout.shape, layout.own_words) {}

    std::mutex mutex;
    KeyIndex groups;
  };
  struct Arrival {
    u64 hash;
    const u64* entry;
  };

  std::size_t merge_into(KeyIndex& groups, std::span<const Arrival> arrivals, const u8* bytes) const;

  const GroupLayout& layout_;
  unsigned threads_;
  std::deque<Share> shares_;
  std::atomic<std::size_t> size_ = 0;
};

// The aggregates of a running stage, by output.
class StageGroups {
 public:
  StageGroups(const Program& program, unsigned threads);

  SharedGroups& operator[](std::size_t output) { return groups_.at(output); }
  void emit(Results& results);

 private:
  const Stage& stage_;
  std::map<std::size_t, SharedGroups> groups_;
};

}  // namespace graphynx
