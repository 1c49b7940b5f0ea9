#include "operators/by_key/sorted_work.hpp"

#include "operators/by_key/scatter.hpp"
#include "operators/sort/row_sorter.hpp"
#include "operators/sort/sorted_order.hpp"

namespace graphynx {
namespace {

// One thread sorts such rows at once. It reorders them at random, which is slow beyond the last cache.
bool can_sort_at_once(const RowSequence& rows, std::size_t result_row_bytes, const Workspace& workspace) {
  const u64 bytes = 2 * (rows.bytes() + rows.rows() * result_row_bytes) + rows.rows() * (sorting_bytes_per_row + 8);
  return bytes <= workspace.thread_bytes && rows.rows() <= (workspace.threads == 1 ? 1U << 20 : 1U << 16);
}

// With `is_numbered`, a last column says where each row was.
RowSequence sort_in_runs(const RowSequence& rows, std::span<const SortKey> keys, bool is_numbered,
                         const Workspace& workspace) {
  const auto read = [&](const RowRange& run) {
    Chunk chunk = rows.read(run.first, run.count);
    if (is_numbered) chunk.columns.push_back(row_numbers(run.first, run.count));
    return chunk;
  };
  const Chunk shape = read({0, 0});
  RowSorter sorter(shape, {keys.begin(), keys.end()}, workspace);
  const std::vector<RowRange> runs = workspace.runs_of(rows);
  workspace.for_each(runs.size(), [&](std::size_t run) { sorter.add({run}, read(runs[run])); });
  sorter.combine();
  return collect_rows(shape, workspace.spill_settings(), [&](const Emit& keep) {
    workspace.for_each(sorter.most_chunks(),
                       [&](std::size_t chunk) { keep(sorter.first_row_of(chunk), sorter.sorted_chunk(chunk)); });
  });
}

// Puts rows in the order of their last column, which has each number of a range once. The high bits of its number send
// a row to a partition that fits a cache, and the low bits are its place there.
class Unsorter {
 public:
  Unsorter(Chunk shape, RowRange numbers, std::size_t row_bytes, const Workspace& workspace)
      : workspace_(workspace),
        first_(numbers.first),
        row_bytes_(row_bytes),
        fitting_bits_(std::bit_width(std::clamp<std::size_t>(workspace.run_bytes() / row_bytes, 2, 64 << 10)) - 1),
        shift_(std::max<int>(fitting_bits_, std::bit_width((numbers.count - 1) / most_ranges(workspace)))),
        store_(std::make_shared<RowStore>(std::move(shape), workspace.spill_settings(),
                                          ((numbers.count - 1) >> shift_) + 1)) {}

  void add(u64 position, const Chunk& rows) {
    const Buffer<u16> partition_of(rows.rows);
    const u64* const numbers = rows.columns.back().values<u64>();
    std::transform(numbers, numbers + rows.rows, partition_of.data(), [first = first_, shift = shift_](u64 number) {
      return static_cast<u16>((number - first) >> shift);
    });
    std::vector<u32> starts(store_->partitions() + 1);
    const Vector places = group_places<u16>(partition_of.view(), starts);
    store_->add({position}, scatter(rows, {places.values<u32>(), rows.rows}), std::move(starts));
  }

  // The rows are emitted without their numbers.
  void finish(const Emit& emit) {
    store_->seal();
    workspace_.for_each(store_->partitions(), [&](std::size_t partition) {
      const RowSequence rows(store_, partition);
      const RowRange numbers{first_ + (u64{partition} << shift_), rows.rows()};
      shift_ == fitting_bits_ ? place(rows.read_all(), numbers.first, emit) : split_again(rows, numbers, emit);
    });
  }

 private:
  // Each range should get a page or more of a run, since that may go to disk.
  static u64 most_ranges(const Workspace& workspace) { return std::clamp<u64>(workspace.run_bytes() / 4096, 16, 1024); }

  static void place(const Chunk& rows, u64 first, const Emit& emit) {
    const Buffer<u32> places(rows.rows);
    const u64* const numbers = rows.columns.back().values<u64>();
    for (u32 row = 0; row < rows.rows; ++row) places[row] = static_cast<u32>(numbers[row] - first);
    emit(first, scatter(rows.pick(0, rows.columns.size() - 1), places.view()));
  }

  void split_again(const RowSequence& rows, RowRange numbers, const Emit& emit) const {
    const Workspace alone = workspace_.alone();
    Unsorter inner(rows.shape(), numbers, row_bytes_, alone);
    for (const auto [first, count] : alone.runs_of(rows)) inner.add(first, rows.read(first, count));
    inner.finish(emit);
  }

  const Workspace& workspace_;
  u64 first_;
  std::size_t row_bytes_;
  int fitting_bits_;
  int shift_;
  std::shared_ptr<RowStore> store_;
};

}  // namespace

bool is_in_order(const RowSequence& rows, std::span<const SortKey> keys, const Workspace& workspace) {
  if (keys.empty()) return true;
  const RowSequence columns = rows.pick(columns_of(keys));
  const std::vector<SortKey> picked = in_turn(keys);
  // Most rows that are out of order show it at once.
  if (!is_sorted(columns.read(0, std::min<u64>(rows.rows(), 16)), picked)) return false;
  const std::vector<RowRange> runs = workspace.runs_of(columns);
  std::atomic<bool> holds = true;
  workspace.for_each(runs.size(), [&](std::size_t run) {
    const auto [first, count] = runs[run];
    if (holds &&
        !((run == 0 || is_sorted(columns.read(first - 1, 2), picked)) && is_sorted(columns.read(first, count), picked)))
      holds = false;
  });
  return holds;
}

Buffer<u8> find_changes(const RowSequence& rows, std::span<const SortKey> keys, RowRange range, std::size_t step_rows) {
  Buffer<u8> flags(range.count);
  std::ranges::fill(flags.view(), 0);
  for (std::size_t done = 0; done < range.count; done += step_rows) {
    const u64 row = range.first + done;
    u8 pair[2] = {0, static_cast<u8>(row == 0)};
    if (row != 0) mark_changes(rows.read(row - 1, 2), keys, pair);
    mark_changes(rows.read(row, std::min(step_rows, range.count - done)), keys, &flags[done]);
    flags[done] = pair[1];
  }
  return flags;
}

RowSequence sorted_rows(const RowSequence& rows, std::span<const SortKey> keys, const Workspace& workspace) {
  if (is_in_order(rows, keys, workspace)) return rows;
  if (!can_sort_at_once(rows, 0, workspace)) return sort_in_runs(rows, keys, false, workspace);
  const Chunk all = rows.read_all();
  return RowSequence(take(all, sorted_order(all, keys).view()));
}

void work_in_order(const RowSequence& rows, std::span<const SortKey> keys, const SortedWork& work,
                   const Workspace& workspace, const Emit& emit) {
  if (is_in_order(rows, keys, workspace)) return work.run(rows, emit);
  if (can_sort_at_once(rows, work.result_row_bytes, workspace)) {
    const Chunk all = rows.read_all();
    const Buffer<u32> order = sorted_order(all, keys);
    const RowSequence results = collect_rows(
        work.result_shape, {}, [&](const Emit& keep) { work.run(RowSequence(take(all, order.view())), keep); });
    return emit(0, scatter(results.read_all(), order.view()));
  }
  Chunk shape = work.result_shape;
  shape.columns.emplace_back(DType::u64);
  Unsorter unsorter(std::move(shape), {0, rows.rows()}, work.result_row_bytes + sizeof(u64), workspace);
  {
    const RowSequence sorted = sort_in_runs(rows, keys, true, workspace);
    work.run(sorted.pick(0, rows.columns()), [&](u64 first, Chunk results) {
      results.columns.push_back(sorted.read(rows.columns(), first, results.rows));
      unsorter.add(first, results);
    });
  }
  unsorter.finish(emit);
}

}  // namespace graphynx
