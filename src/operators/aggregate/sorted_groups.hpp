#pragma once

#include <deque>

#include "operators/aggregate/group_table.hpp"
#include "operators/resources.hpp"

// Input that is sorted by its keys, as by an id or a date, needs no partitions. Each batch then brings a stretch of
// rising keys, and only a group at the seam of two stretches is in more than one table. So threads hand in their tables
// as they are. If at the end the stretches rise too, the seams are merged, and each stretch is a part of the result.
namespace graphynx {

// Follows the tables that one thread fills, one after another.
class RisingKeys {
 public:
  // Whether the keys have risen all through this table and the ones before. Text never does.
  bool go_on_in(const GroupTable& table);
  void give_up() { has_fallen_ = true; }

 private:
  bool has_fallen_ = false;
  std::vector<u64> last_key_;
};

class SortedGroups {
 public:
  explicit SortedGroups(MemoryBudget* budget) : held_(budget) {}

  // Takes a table whose keys rise, unless memory is short. Threads may call this at once.
  bool try_add(GroupTable& table);

  // These come after the last table.
  bool is_empty() const { return tables_.empty(); }
  // Returns all groups in order, each once. Returns none, and changes nothing, if the input was not sorted after all.
  std::vector<PartialGroups> join_seams();
  std::deque<GroupTable> take_tables();

 private:
  struct Stretch {
    u64 position;
    GroupTable* table;
    u32 first;
    u32 last;
  };

  Reservation held_;
  std::mutex mutex_;
  std::deque<GroupTable> tables_;
  std::vector<Stretch> stretches_;
};

}  // namespace graphynx
