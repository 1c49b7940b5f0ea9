#include "operators/window/frames.hpp"

#include <numeric>

#include "operators/by_key/sorted_work.hpp"

namespace graphynx {
namespace {

using BoundKind = Frame::Bound::Kind;
using Exclusion = FrameSyntax::Exclusion;

// For each row from `first` on, the last row at or before it that has a flag, or else `before`.
void find_run_firsts(std::span<const u8> flags, i64 first, i64 before, i64* __restrict found) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < flags.size(); ++i)
    found[i] = before = std::max(before, (first + static_cast<i64>(i)) & -i64{flags[i]});
}

// The first row after it that has a flag, or else `after`.
void find_run_ends(std::span<const u8> flags, i64 first, u64 after, i64* __restrict found) {
#pragma GCC unroll 4
  for (std::size_t i = flags.size(); i-- > 0;) {
    found[i] = static_cast<i64>(after);
    after = std::min(after, (first + i) | (flags[i] - u64{1}));
  }
}

bool uses_peers(const WindowCall& call) {
  const Frame& frame = call.frame;
  return is_ranking(call.reduction) ? call.reduction != Reduction::row_number
                                    : frame.start.kind == BoundKind::peers || frame.end.kind == BoundKind::peers ||
                                          frame.exclusion == Exclusion::group;
}

bool uses_range(const WindowCall& call) {
  return call.frame.start.kind == BoundKind::range || call.frame.end.kind == BoundKind::range;
}

}  // namespace

i64 page_rows_of(const RowSequence& rows, const DType& type, const Workspace& workspace) {
  if (!type.is_variable()) return block_rows;
  return static_cast<i64>(std::bit_floor(std::clamp<u64>(workspace.run_bytes() / rows.row_bytes(), 16, block_rows)));
}

StretchLayout::StretchLayout(const Stretch& stretch, const WindowPass& pass, const Workspace& workspace)
    : stretch_(stretch),
      size_(static_cast<i64>(stretch.rows.rows())),
      keys_(stretch.rows.pick(columns_of(pass.order))),
      order_(in_turn(pass.order)),
      peers_{{0, size_, 0}} {
  if (stretch.partition_starts != nullptr) return;
  for (const Vector& key : keys_.shape().columns)
    key_page_rows_ = std::min(key_page_rows_, page_rows_of(keys_, key.dtype, workspace));
  if (size_ <= block_rows) return;
  if (std::ranges::any_of(pass.calls, uses_peers)) find_peers_around(workspace);
  if (std::ranges::any_of(pass.calls, uses_range)) search_.emplace(keys_, order_[0], workspace);
}

Buffer<u8> StretchLayout::peer_starts(i64 first, std::size_t count) const {
  Buffer<u8> flags = find_changes(keys_, order_, {static_cast<u64>(first), count}, key_page_rows_);
  if (stretch_.partition_starts != nullptr)
    std::transform(flags.data(), flags.data() + count, stretch_.partition_starts, flags.data(), std::bit_or());
  return flags;
}

void StretchLayout::find_peers_around(const Workspace& workspace) {
  // Each block first notes what it has for its neighbours, in their entries.
  const std::size_t blocks = (size_ + block_rows - 1) / block_rows;
  peers_.resize(blocks + 1, {0, size_, 0});
  workspace.for_each(blocks, [&](std::size_t block) {
    const i64 first = static_cast<i64>(block) * block_rows;
    const Buffer<u8> starts = peer_starts(first, std::min(block_rows, size_ - first));
    const std::string_view flags(reinterpret_cast<const char*>(starts.data()), starts.size());
    const i64 groups = peers_[block + 1].groups_before = std::reduce(flags.begin(), flags.end(), u16{0});
    if (groups == 0) return;
    peers_[block + 1].first = first + static_cast<i64>(flags.rfind(1));
    if (block != 0) peers_[block - 1].end = first + static_cast<i64>(flags.find(1));
  });
  for (std::size_t block = 1; block < blocks; ++block) {
    peers_[block].first = std::max(peers_[block].first, peers_[block - 1].first);
    peers_[block].groups_before += peers_[block - 1].groups_before;
  }
  for (std::size_t block = blocks; block-- > 0;) peers_[block].end = std::min(peers_[block].end, peers_[block + 1].end);
}

FrameBlock::FrameBlock(const StretchLayout& layout, u64 first_row)
    : first(static_cast<i64>(first_row)), rows(std::min(block_rows, layout.size_ - first)), layout_(layout) {}

const u8* FrameBlock::peer_starts() {
  if (peer_starts_.size() == 0) peer_starts_ = layout_.peer_starts(first, rows);
  return peer_starts_.data();
}

void FrameBlock::find_partition(bool is_end, i64* found) const {
  if (partition_starts() == nullptr) return void(std::fill_n(found, rows, is_end ? layout_.size_ : 0));
  const std::span flags(partition_starts(), rows);
  is_end ? find_run_ends(flags, 0, rows, found) : find_run_firsts(flags, 0, 0, found);
}

void FrameBlock::find_peers(bool is_end, i64* found) {
  const std::span flags(peer_starts(), rows);
  const StretchLayout::PeersAround& around = layout_.peers_[first / block_rows];
  is_end ? find_run_ends(flags, first, around.end, found) : find_run_firsts(flags, first, around.first, found);
}

void FrameBlock::count_rows(i64 distance, i64* __restrict found) {
  const i64 from = first + distance;
  const auto count = static_cast<i64>(rows);
  if (distance == 0 || distance == 1 || (partition_starts() == nullptr && from >= 0 && from + count <= layout_.size_))
    return std::iota(found, found + count, from);
  const i64* const limit = bound({}, distance > 0);
  if (distance > 0) {
    for (i64 i = 0; i < count; ++i) found[i] = std::min(from + i, limit[i]);
  } else {
    for (i64 i = 0; i < count; ++i) found[i] = std::max(from + i, limit[i]);
  }
}

// A null is at no distance from a value, so the frame of a null has the nulls, and that of a value has none.
void FrameBlock::find_range(u64 distance, bool is_end, i64* found) {
  const SortKey& key = layout_.order_[0];
  const Vector values = layout_.keys_.read(0, first, rows);
  const SearchTargets targets(values, key.descending, distance, is_end);
  const auto bound_nulls = [&](RowRange some, RowRange valid, i64 bound_if_first, i64 bound_if_last) {
    std::fill(found + some.first, found + valid.first, bound_if_first);
    std::fill(found + valid.first + valid.count, found + some.first + some.count, bound_if_last);
  };
  if (const std::optional<RangeSearch>& search = layout_.search_) {
    const RowRange valid = valid_rows(values, {0, rows}, key.nulls_first);
    search->find(targets, valid, found);
    return bound_nulls({0, rows}, valid, is_end ? search->first() : 0, is_end ? layout_.size_ : search->end());
  }
  const Buffer<u64> marks = marks_of(values, key.descending);
  const i64* const ends = bound({}, true);
  if (values.valid == nullptr) return targets.find_within_runs(marks.view(), ends, found);
  for (i64 start = 0; start < static_cast<i64>(rows); start = ends[start]) {
    const RowRange partition{static_cast<u64>(start), static_cast<std::size_t>(ends[start] - start)};
    const RowRange valid = valid_rows(values, partition, key.nulls_first);
    const auto first_valid = static_cast<i64>(valid.first);
    targets.find(valid, marks.view().subspan(valid.first, valid.count), first_valid, found);
    bound_nulls(partition, valid, is_end ? first_valid : start,
                is_end ? ends[start] : first_valid + static_cast<i64>(valid.count));
  }
}

const i64* FrameBlock::bound(const Frame::Bound& bound, bool is_end) {
  for (const Known& known : known_) {
    if (known.bound.kind == bound.kind && known.bound.distance == bound.distance && known.is_end == is_end)
      return known.rows;
  }
  i64* const found = new_array();
  switch (bound.kind) {
    case BoundKind::unbounded: find_partition(is_end, found); break;
    case BoundKind::rows: count_rows(static_cast<i64>(bound.distance) + (is_end ? 1 : 0), found); break;
    case BoundKind::peers: find_peers(is_end, found); break;
    case BoundKind::range: find_range(bound.distance, is_end, found); break;
  }
  return known_.emplace_back(bound, is_end, found).rows;
}

const i64* FrameBlock::clamped(const i64* wanted, const i64* least, const i64* most) {
  i64* __restrict const found = new_array();
  for (std::size_t i = 0, count = rows; i < count; ++i) found[i] = std::max(std::min(wanted[i], most[i]), least[i]);
  return found;
}

std::vector<Frames> FrameBlock::sides(const Frame& frame) {
  const auto& [start, end, exclusion] = frame;
  Frames whole{bound(start, false), bound(end, true)};
  const bool may_be_reversed =
      start.kind == end.kind &&
      (start.kind == BoundKind::range || static_cast<i64>(start.distance) > static_cast<i64>(end.distance));
  if (may_be_reversed) whole.end = clamped(whole.end, whole.first, whole.end);
  if (exclusion == Exclusion::none) return {whole};

  const Frame::Bound hole{exclusion == Exclusion::group ? BoundKind::peers : BoundKind::rows};
  const Frames before{whole.first, clamped(bound(hole, false), whole.first, whole.end)};
  if (end.kind == hole.kind && end.distance == 0) return {before};
  return {before, {clamped(bound(hole, true), whole.first, whole.end), whole.end}};
}

}  // namespace graphynx
