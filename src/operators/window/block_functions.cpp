#include "operators/window/block_functions.hpp"

#include <cstring>

#include "columns/vector_access.hpp"
#include "operators/window/sliding_fold.hpp"

// The functions that go by the places of rows alone. Those that go by values are folds.
namespace graphynx {
namespace {

using BoundKind = Frame::Bound::Kind;

class Ranking final : public BlockFunction {
 public:
  explicit Ranking(Reduction reduction) : reduction_(reduction) {}

  void append(FrameBlock& block, VectorBuilder& results) const override {
    i64* __restrict const ranks = results.extend<i64>(block.rows);
    if (reduction_ == Reduction::dense_rank) return count_peer_groups(block, ranks);
    const i64* const starts = block.bound({}, false);
    const i64* const places = block.bound({reduction_ == Reduction::rank ? BoundKind::peers : BoundKind::rows}, false);
    std::transform(places, places + block.rows, starts, ranks, [](i64 place, i64 start) { return place - start + 1; });
  }

 private:
  static void count_peer_groups(FrameBlock& block, i64* __restrict ranks) {
    const u8* const restarts = block.partition_starts();
    const u8* const peer_starts = block.peer_starts();
    i64 groups = block.peer_groups_before();
    for (std::size_t i = 0, rows = block.rows; i < rows; ++i)
      ranks[i] = groups = (restarts != nullptr ? groups & (restarts[i] - i64{1}) : groups) + peer_starts[i];
  }

  Reduction reduction_;
};

// A count in which every row counts.
class FrameSize final : public BlockFunction {
 public:
  explicit FrameSize(const Frame& frame) : frame_(frame) {}

  void append(FrameBlock& block, VectorBuilder& results) const override {
    const std::size_t rows = block.rows;
    i64* __restrict const counts = results.extend<i64>(rows);
    std::fill_n(counts, rows, 0);
    for (const auto [first, end] : block.sides(frame_)) {
      for (std::size_t i = 0; i < rows; ++i) counts[i] += end[i] - first[i];
    }
  }

 private:
  Frame frame_;
};

// The first or the last row, whatever its value.
class FrameEdge final : public BlockFunction {
 public:
  explicit FrameEdge(const WindowCall& call) : call_(call) {}

  bool gives_rows() const override { return true; }

  void append(FrameBlock& block, VectorBuilder& results) const override {
    const std::size_t rows = block.rows;
    i64* __restrict const picked = results.extend<i64>(rows);
    std::fill_n(picked, rows, -1);
    const bool is_first = call_.reduction == Reduction::first;
    std::vector<Frames> sides = block.sides(call_.frame);
    if (is_first) std::ranges::reverse(sides);
    for (const auto [first, end] : sides) {
      for (std::size_t i = 0; i < rows; ++i) {
        const i64 is_filled = (first[i] - end[i]) >> 63;
        picked[i] ^= (picked[i] ^ (is_first ? first[i] : end[i] - 1)) & is_filled;
      }
    }
  }

 private:
  const WindowCall& call_;
};

// `lag` or `lead` of values of one size, which is a copy.
class Shift final : public BlockFunction {
 public:
  Shift(const WindowCall& call, const RowSequence& rows)
      : distance_(static_cast<i64>(call.frame.start.distance)), column_(*call.argument), rows_(rows) {}

  void append(FrameBlock& block, VectorBuilder& results) const override {
    const auto rows = static_cast<i64>(block.rows);
    const i64 from = block.first + distance_;
    const i64 skipped = std::clamp<i64>(-from, 0, rows);
    const i64 count = std::clamp<i64>(static_cast<i64>(rows_.rows()) - from - skipped, 0, rows - skipped);
    if (count == 0) return results.append_nulls(block.rows);
    const Vector values = rows_.read(column_, from + skipped, count);
    u8 valid[block_rows];
    std::fill_n(valid, rows, 0);
    load_validity(values, 0, count, valid + skipped);
    if (block.partition_starts() != nullptr && distance_ != 0) stop_at_partitions(block, skipped, count, valid);

    const std::size_t size = values.row_bytes();
    char* const to = results.extend(rows, valid);
    std::memset(to, 0, skipped * size);
    std::memcpy(to + skipped * size, values.data, count * size);
    std::memset(to + (skipped + count) * size, 0, (rows - skipped - count) * size);
  }

 private:
  void stop_at_partitions(FrameBlock& block, i64 first, i64 count, u8* __restrict valid) const {
    const i64 distance = distance_;
    if (std::abs(distance) == 1) {
      const u8* const is_cut_off = block.partition_starts() + (distance > 0 ? 1 : 0);
      for (i64 row = first; row < first + count; ++row) valid[row] &= is_cut_off[row] ^ 1;
      return;
    }
    const i64* const starts = block.bound({}, false);
    for (i64 row = first; row < first + count; ++row)
      valid[row] &= static_cast<u8>(starts[row] == starts[row + distance]);
  }

  i64 distance_;
  std::size_t column_;
  const RowSequence& rows_;
};

}  // namespace

std::unique_ptr<const BlockFunction> make_block_function(const WindowCall& call, const RowSequence& rows,
                                                         const Workspace& workspace) {
  if (is_ranking(call.reduction)) return std::make_unique<Ranking>(call.reduction);
  if (!call.argument) return std::make_unique<FrameSize>(call.frame);
  if (is_pick(call.reduction)) {
    const auto& [start, end, exclusion] = call.frame;
    const bool is_one_row = start.kind == BoundKind::rows && end.kind == BoundKind::rows &&
                            start.distance == end.distance && exclusion == FrameSyntax::Exclusion::none;
    if (is_one_row && !call.result_type.is_variable()) return std::make_unique<Shift>(call, rows);
    if (is_one_row || !call.skips_nulls || !call.has_nulls) return std::make_unique<FrameEdge>(call);
  }
  return make_fold(call, rows, workspace);
}

}  // namespace graphynx
