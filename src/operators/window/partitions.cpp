#include "operators/window/partitions.hpp"

#include <numeric>

#include "operators/by_key/key_numbers.hpp"
#include "operators/by_key/sorted_work.hpp"
#include "operators/sort/sorted_order.hpp"
#include "operators/window/frames.hpp"

namespace graphynx {
namespace {

// Rows in memory, grouped by a counting sort of their keys' numbers.
class Partitions {
 public:
  explicit Partitions(const Chunk& keys)
      : numbers_(keys), starts_(numbers_.count + 2), order_(keys.rows), is_start_(keys.rows) {
    const std::span<const u32> numbers(numbers_.of_row(), keys.rows);
    std::ranges::fill(starts_.view(), 0);
    u32* __restrict const next = starts_.data() + 1;
    for (const u32 number : numbers) ++next[number + 1];
    std::inclusive_scan(next, next + numbers_.count + 1, next);
    u32* __restrict const order = order_.data();
#pragma GCC unroll 4
    for (u32 row = 0; row < numbers.size(); ++row) order[next[numbers[row]]++] = row;
    std::ranges::fill(is_start_.view(), 0);
    u8* __restrict const is_start = is_start_.data();
    for (const u32 start : starts_.view().first(numbers_.count)) is_start[start] = 1;
  }

  Chunk evaluate(const Chunk& rows, const WindowPass& pass, const Workspace& workspace) const {
    const Buffer<u32> reordered = pass.is_in_order ? Buffer<u32>() : sort_if_needed(rows, pass.order);
    const std::span<const u32> order = (reordered.size() != 0 ? reordered : order_).view();
    const Chunk sorted = take(rows, order);

    // A partition that is longer than a block is a stretch of its own.
    std::vector<Chunk> results;
    const u32* const last = starts_.data() + numbers_.count;
    for (const u32* first = starts_.data(); first != last;) {
      const u32* const end = std::max(std::upper_bound(first, last + 1, *first + block_rows) - 1, first + 1);
      const Stretch stretch{RowSequence(sorted.slice(*first, *end - *first)),
                            end - first > 1 ? &is_start_[*first] : nullptr};
      evaluate_stretch(stretch, pass, workspace,
                       [&](u64 /*first*/, Chunk some) { results.push_back(std::move(some)); });
      first = end;
    }
    return put_back(concatenate(results), order);
  }

 private:
  // Empty if grouping has put the rows in order.
  Buffer<u32> sort_if_needed(const Chunk& rows, std::span<const SortKey> order) const {
    Chunk columns{{numbers_.numbers}, rows.rows};
    std::vector<SortKey> keys{{0}};
    for (SortKey key : order) {
      columns.columns.push_back(rows.columns[std::exchange(key.column, keys.size())]);
      keys.push_back(key);
    }
    const auto starts_in_order = [&](std::size_t count) {
      return is_sorted(take(columns, order_.view().first(std::min(count, rows.rows))), keys);
    };
    return starts_in_order(256) && starts_in_order(rows.rows) ? Buffer<u32>() : sorted_order(columns, keys);
  }

  KeyNumbers numbers_;
  // Of each partition, and then their end.
  Buffer<u32> starts_;
  Buffer<u32> order_;
  Buffer<u8> is_start_;
};

}  // namespace

Chunk evaluate_partitions(const Chunk& rows, std::size_t keys, std::span<const WindowPass> passes,
                          const Workspace& workspace) {
  const Partitions partitions(rows.pick(0, keys));
  const std::size_t given = rows.columns.size() - keys;
  Chunk known = rows.pick(keys, given);
  for (const WindowPass& pass : passes) {
    const Chunk results = partitions.evaluate(known.pick(pass.columns), pass, workspace);
    known.columns.insert(known.columns.end(), results.columns.begin(), results.columns.end());
  }
  return known.pick(given, known.columns.size() - given);
}

void evaluate_partition(RowSequence rows, std::span<const WindowPass> passes, const Workspace& workspace,
                        const Emit& emit) {
  const std::size_t given = rows.columns();
  const auto evaluate = [&](const WindowPass& pass, const Emit& keep) {
    const auto run = [&](const RowSequence& sorted, const Emit& give) {
      evaluate_stretch({sorted}, pass, workspace, give);
    };
    work_in_order(rows.pick(pass.columns), pass.is_in_order ? std::span<const SortKey>() : pass.order,
                  {pass.result_shape, pass.result_row_bytes, run}, workspace, keep);
  };
  for (const WindowPass& pass : passes.first(passes.size() - 1)) {
    rows.add_columns(
        collect_rows(pass.result_shape, workspace.spill_settings(), [&](const Emit& keep) { evaluate(pass, keep); }));
  }
  const RowSequence earlier = rows.pick(given, rows.columns() - given);
  const std::size_t most_rows = workspace.run_bytes() / earlier.row_bytes() + 1;
  evaluate(passes.back(), [&](u64 first, Chunk last) {
    if (passes.size() == 1) return emit(first, std::move(last));
    for (std::size_t done = 0; done < last.rows; done += most_rows) {
      Chunk all = earlier.read(first + done, std::min(most_rows, last.rows - done));
      for (const Vector& column : last.columns) all.columns.push_back(column.slice(done, all.rows));
      emit(first + done, std::move(all));
    }
  });
}

}  // namespace graphynx
