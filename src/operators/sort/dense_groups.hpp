#pragma once

#include <mutex>

#include "base/large_vector.hpp"
#include "operators/resources.hpp"
#include "operators/sort/partition_view.hpp"

namespace graphynx {

// Groups whose keys are integers of such small ranges that they index an array. A key's *cell* in that array has a
// digit for each column: 0 for null, and the values from 1 on. Rows have the keys and then the value.
class KeyCells {
 public:
  KeyCells(const Chunk& shape, std::size_t keys);

  // Threads show it all rows before any other call.
  void widen(const Chunk& rows);
  // 0 if the keys have too many cells, or are no integers.
  std::size_t count() const { return count_; }

  void find(const Chunk& rows, u16* cells) const;
  Chunk keys_of(std::span<const u16> cells) const;

 private:
  // Of ranks. It is empty while the least is above the greatest.
  struct KeyRange {
    DType type;
    u64 least = ~u64{0};
    u64 greatest = 0;

    u64 digits() const { return least <= greatest ? greatest - least + 2 : 1; }
  };

  std::vector<KeyRange> ranges_;
  std::atomic<std::size_t> count_ = 1;
  std::mutex mutex_;
};

// The values of each cell side by side, from a counting sort on all threads. A value is one word.
struct ValuesByCell {
  static constexpr std::size_t bytes_per_row = sizeof(u64) + sizeof(u16);

  // There are fewer than 2^32 rows.
  ValuesByCell(const PartitionView& rows, const KeyCells& cells, const Resources& resources);

  std::span<u64> of(std::size_t cell) const { return {&words[starts[cell]], starts[cell + 1] - starts[cell]}; }

  Buffer<u64> words;
  // And then the count of all rows.
  LargeVector<u32> starts;
};

}  // namespace graphynx
