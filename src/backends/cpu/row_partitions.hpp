#pragma once

#include <array>

#include "backends/cpu/group_block.hpp"
#include "operators/aggregate/deferred_rows.hpp"

namespace graphynx::cpu {

// A row is its position, its key's words, a reference for each text of the key, and a word for each accumulator that
// is not a count. The accumulators' flags are in the spare bits of the key's last word.
class RowPartitions : public DeferredRows {
 public:
  static bool can_hold(const GroupLayout& layout);

  explicit RowPartitions(const GroupLayout& layout);

  // Appends the hashes of the rows that go to the first partition.
  void add(const GroupBlock& block, std::vector<u64>& sampled_hashes);
  // Keeps its room, since fresh pages are slow.
  void clear();
  std::size_t bytes() const { return words_ * sizeof(u64) + texts_.size(); }

  void add_to(KeyIndex& groups, std::size_t partition) const override;
  void release(std::size_t section) override { sections_.at(section) = {}; }

 private:
  struct Cursor {
    std::size_t next = 0;
    std::size_t end = 0;
  };

  std::size_t take_room(std::size_t partition);
  u64 keep(GxText text);

  const GroupLayout& layout_;
  u32 first_flag_;
  std::size_t row_words_;
  std::size_t words_ = 0;
  std::array<LargeVector<u64>, partitions / section_size> sections_;
  // These hold offsets in the partition's section.
  std::array<Cursor, partitions> cursors_{};
  std::array<std::vector<std::size_t>, partitions> chunks_;
  LargeVector<u8> texts_;
};

}  // namespace graphynx::cpu
