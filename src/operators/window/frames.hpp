#pragma once

#include "operators/by_key/range_search.hpp"
#include "operators/window/window_pass.hpp"

// Finding the frames of rows. Rows are numbered from the start of their stretch.
namespace graphynx {

// Floats are added up by blocks, so their last bits depend on this.
inline constexpr i64 block_rows = 4096;

// How many rows of a column to read at a time: a block, or a smaller power of two if its values are long.
i64 page_rows_of(const RowSequence& rows, const DType& type, const Workspace& workspace);

// What the blocks of a stretch share.
class StretchLayout {
 public:
  StretchLayout(const Stretch& stretch, const WindowPass& pass, const Workspace& workspace);

 private:
  friend class FrameBlock;

  // Rows are peers if they are equal in the order. This is what lies around a block.
  struct PeersAround {
    // The first peer of the row before the block, and the first row after the block that starts a group of peers.
    i64 first = 0;
    i64 end = 0;
    i64 groups_before = 0;
  };

  // 1 for each row of a block that starts a group of peers.
  Buffer<u8> peer_starts(i64 first, std::size_t count) const;
  void find_peers_around(const Workspace& workspace);

  const Stretch& stretch_;
  i64 size_;
  // The order keys alone.
  RowSequence keys_;
  std::vector<SortKey> order_;
  i64 key_page_rows_ = block_rows;
  std::vector<PeersAround> peers_;
  std::optional<RangeSearch> search_;
};

// For each row of a block, the first row of its frame and the row after the last. Neither ever falls from one row to
// the next, and no end is before its first.
struct Frames {
  const i64* first;
  const i64* end;
};

// The rows of a stretch from a multiple of `block_rows` on. It finds each kind of bound once, for all functions.
class FrameBlock {
 public:
  FrameBlock(const StretchLayout& layout, u64 first_row);

  // For each row: the first row of its frame, or with `is_end` the row after the last.
  const i64* bound(const Frame::Bound& bound, bool is_end);
  // Two sides, if the frame excludes rows in its middle.
  std::vector<Frames> sides(const Frame& frame);

  const u8* partition_starts() const { return layout_.stretch_.partition_starts; }
  const u8* peer_starts();
  i64 peer_groups_before() const { return layout_.peers_[first / block_rows].groups_before; }

  i64 first;
  std::size_t rows;

 private:
  struct Known {
    Frame::Bound bound;
    bool is_end;
    const i64* rows;
  };

  i64* new_array() { return arrays_.emplace_back(rows).data(); }
  void find_partition(bool is_end, i64* found) const;
  void find_peers(bool is_end, i64* found);
  void count_rows(i64 distance, i64* found);
  void find_range(u64 distance, bool is_end, i64* found);
  const i64* clamped(const i64* wanted, const i64* least, const i64* most);

  const StretchLayout& layout_;
  Buffer<u8> peer_starts_;
  std::vector<Buffer<i64>> arrays_;
  std::vector<Known> known_;
};

}  // namespace graphynx
