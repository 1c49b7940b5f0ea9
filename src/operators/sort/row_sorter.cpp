#include "operators/sort/row_sorter.hpp"

#include "base/threads.hpp"
#include "operators/partitioning.hpp"
#include "operators/sort/packed_sort.hpp"
#include "operators/sort/splitters.hpp"

namespace graphynx {
namespace {

constexpr u64 sample_rows_per_range = 16;

}  // namespace

RowSorter::RowSorter(Chunk shape, std::vector<SortKey> keys, Resources resources, u64 limit)
    : keys_(std::move(keys)), resources_(std::move(resources)), limit_(limit) {
  stores_.emplace_back(std::move(shape), resources_.spill_settings());
}

void RowSorter::add(Position position, Chunk rows) { add_in_runs(stores_[0], position, std::move(rows)); }

void RowSorter::combine() {
  stores_[0].seal();
  const PartitionView input(stores_[0]);
  if (input.rows() == 0 || limit_ == 0) return;
  sizes_ = SplitSizes(resources_);
  if (sizes_.needs_no_split(input)) return add_pieces(input, {{input.whole()}}, false);
  if (!resources_.on_device && is_in_order(input)) return add_in_order(input);
  rank_shared_dictionaries();
  split(input);
}

void RowSorter::rank_shared_dictionaries() {
  const RowStore& input = stores_[0];
  if (input.has_spilled()) return;
  Chunk shared = input.get(0);
  const auto is_encoded = [&](const SortKey& key) { return shared.columns[key.column].codes != nullptr; };
  for (std::size_t part = 1; part < input.size() && std::ranges::any_of(keys_, is_encoded); ++part) {
    const Chunk chunk = input.get(part);
    for (const SortKey& key : keys_) {
      const Vector& column = chunk.columns[key.column];
      if (column.dictionary != shared.columns[key.column].dictionary) shared.columns[key.column] = Vector(column.dtype);
    }
  }
  const u64 most_entries = std::min(input.rows() / 2, sizes_.thread_bytes() * resources_.threads / 32);
  ranked_ = RankedKeys(shared, keys_, most_entries, resources_.threads);
}

bool RowSorter::is_in_order(const PartitionView& rows) const {
  const std::vector<PartitionView::Run> parts = rows.runs(0, 0);
  std::atomic<bool> is_ordered = true;
  const auto check = [&](std::size_t first, std::size_t count) {
    Chunk before;
    for (std::size_t part = first; part < std::min(first + count + 1, parts.size()) && is_ordered; ++part) {
      resources_.check_stop();
      Chunk chunk = rows.read(parts[part]);
      if ((part != first && std::is_gt(compare_rows(keys_, before, before.rows - 1, chunk, 0))) ||
          (part != first + count && !is_sorted(chunk, keys_)))
        is_ordered = false;
      before = std::move(chunk);
    }
  };
  check(0, 1);
  if (is_ordered) for_each_range(parts.size(), parts.size() / 4 / resources_.threads + 1, resources_.threads, check);
  return is_ordered;
}

void RowSorter::add_pieces(const PartitionView& rows, std::span<const PartitionView::Run> runs, bool is_in_order) {
  for (const PartitionView::Run& run : runs) {
    if (rows_in_pieces_ >= limit_) return;
    pieces_.push_back({rows, run, std::exchange(rows_in_pieces_, rows_in_pieces_ + run.rows), is_in_order});
  }
}

void RowSorter::add_in_order(const PartitionView& rows) {
  add_pieces(rows, rows.runs(rows.rows(), std::min<u64>(resources_.batch_bytes, sizes_.thread_bytes())), true);
}

void RowSorter::split(const PartitionView& rows) {
  const unsigned threads = resources_.threads;
  const u64 wanted = sizes_.partitions_for(rows);
  // Few ranges get a larger sample each, which evens them out for the threads.
  Chunk sample =
      rows.sample(columns_of(keys_), sizes_.sample_rows(rows, wanted * sample_rows_per_range + 256), threads);
  const std::size_t wanted_ranges = std::clamp<u64>(sample.rows / 2, 2, wanted);
  // Rows on disk have lost their dictionaries, and the sample and all runs must have keys of one kind.
  const RankedKeys unranked;
  const RankedKeys& ranked = std::ranges::any_of(stores_, &RowStore::has_spilled) ? unranked : ranked_;
  const Splitters splitters(ranked.apply(std::move(sample), in_turn(keys_)), keys_, wanted_ranges);

  RowStore& ranges = stores_.emplace_back(rows.shape(), resources_.spill_settings(), splitters.ranges());
  const std::vector<PartitionView::Run> runs = sizes_.runs_of(rows);
  for_each_index(runs.size(), threads, [&](std::size_t run) {
    resources_.check_stop();
    const Chunk chunk = rows.take(runs[run]);
    const Buffer<u16> range_of(chunk.rows);
    splitters.find_ranges(ranked.apply(chunk, keys_), range_of.data());
    Grouping grouping(range_of.view(), splitters.ranges());
    const bool is_grouped = std::ranges::is_sorted(range_of.view());
    ranges.add({run}, is_grouped ? chunk : take(chunk, grouping.order.view()), std::move(grouping.starts));
  });
  ranges.seal();

  for (std::size_t number = 0; const PartitionView& range : PartitionView::all_of(ranges, threads)) {
    const bool has_one_key = splitters.has_one_key(number++);
    if (range.rows() == 0 || rows_in_pieces_ >= limit_) continue;
    if (has_one_key) {
      add_in_order(range);
    } else if (sizes_.is_too_large(range)) {
      split(range);
    } else {
      add_pieces(range, {{range.whole()}}, false);
    }
  }
}

std::pair<Chunk, Buffer<u32>> RowSorter::chunk_and_order(std::size_t number) const {
  resources_.check_stop();
  const Piece& piece = pieces_[number];
  Chunk rows = piece.rows.take(piece.run);
  Buffer<u32> order =
      piece.is_in_order ? packed_sort(rows, {}) : packed_sort(ranked_.apply(rows, keys_), keys_, resources_.on_device);
  return {std::move(rows), std::move(order)};
}

Chunk RowSorter::sorted_chunk(std::size_t number) const {
  const Piece& piece = pieces_[number];
  const std::size_t wanted = std::min(piece.run.rows, limit_ - piece.first_row);
  if (piece.is_in_order) return piece.rows.take(piece.run).slice(0, wanted);
  const auto [rows, order] = chunk_and_order(number);
  return std::ranges::is_sorted(order.view()) ? rows.slice(0, wanted) : take(rows, order.view().first(wanted));
}

PendingRows RowSorter::next() {
  if (given_ == pieces_.size()) return {};
  return [this, number = given_++] { return sorted_chunk(number); };
}

}  // namespace graphynx
