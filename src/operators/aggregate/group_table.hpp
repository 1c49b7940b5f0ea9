#pragma once

#include "operators/aggregate/group_search.hpp"
#include "operators/aggregate/text_heap.hpp"

namespace graphynx {

// One thread's groups, numbered from 1 in order of arrival. Entry 0 stands for "none", and its state is never read.
//
// While the words of the keys lie in small ranges, a key indexes the slots directly, with no hash and no comparison.
// Otherwise the slots are hashed and probed linearly. The table chooses anew whenever it outgrows its slots or ranges.
// Text that fits in its key words is not stored a second time.
class GroupTable {
 public:
  explicit GroupTable(const GroupLayout& layout, std::size_t likely_groups = 0);

  // These read only the keys of the block, and give dead rows entry 0. `entries` has room for a whole block.
  // Adds the keys that are new, with the positions of their rows and otherwise empty states.
  void insert(const GroupBlock& block, u32* entries);
  // Lists the live rows whose keys are not there, and returns how many they are.
  std::size_t find(const GroupBlock& block, u32* entries, u16* absent) const;

  // Keeps its room.
  void clear();
  // Frees them. The next `insert` makes them again.
  void drop_slots();

  const GroupLayout& layout() const { return *layout_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return (size_ * stride_ + (std::size_t{1} << bits_) / 2) * sizeof(u64) + texts_.size(); }
  const u64* entry(std::size_t number) const { return entries_.data() + number * stride_; }
  u64* state(std::size_t number) { return entries_.data() + number * stride_ + layout_->key_words(); }
  TextHeap& texts() { return texts_; }
  const TextHeap& texts() const { return texts_; }
  PartialGroups groups() const { return {{entry(1), size_ * stride_}, texts_.data()}; }

 private:
  struct Search;

  bool is_direct() const { return !ranges_.empty(); }
  HashedSlots hashed_slots() const { return {slots_.data(), bits_}; }
  void start_search(const GroupBlock& block, Search& search, u32* entries) const;
  void compare_long_texts(const GroupBlock& block, u32* entries) const;
  bool has_key(const u64* entry, const GroupBlock& block, std::size_t row) const;
  u32 probe(const GroupBlock& block, std::size_t row, u32 hash) const;
  bool has_slots_for(const Search& search) const;
  void make_entries(std::size_t more);
  u32 add_entry(const GroupBlock& block, std::size_t row);

  std::vector<WordRange> ranges_with(const GroupBlock& block, std::size_t groups) const;
  void make_slots(const GroupBlock& block, std::size_t groups);

  const GroupLayout* layout_;
  std::size_t stride_;
  std::size_t likely_groups_;
  std::size_t size_ = 0;
  // Those past `size_` are all zeros.
  LargeVector<u64> entries_;
  TextHeap texts_;
  // There are 2^bits_ slots and one more, or none before the first block.
  LargeVector<u32> slots_;
  u32 bits_ = 0;
  std::vector<WordRange> ranges_;
};

}  // namespace graphynx
