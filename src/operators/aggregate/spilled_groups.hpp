#pragma once

#include "columns/table_store.hpp"
#include "operators/aggregate/groups.hpp"

namespace graphynx {

// Groups on disk, in partitions by hash. A key may be there many times.
class SpilledGroups {
 public:
  // `partitions` is a power of two, of at most 256.
  SpilledGroups(const GroupLayout& layout, std::size_t partitions, std::atomic<u64>* spilled_bytes)
      : layout_(layout), store_(0, spilled_bytes), parts_of_(partitions) {}

  void add(const KeyIndex& groups);
  std::size_t partitions() const { return parts_of_.size(); }
  KeyIndex merged(std::size_t partition);

 private:
  const GroupLayout& layout_;
  // Each part has the entries of an index, and its bytes.
  TableStore store_;
  std::vector<std::vector<std::size_t>> parts_of_;
};

}  // namespace graphynx
