#include "operators/sort/split_sizes.hpp"

#include "operators/sort/sorted_order.hpp"

namespace graphynx {
namespace {

// Columns are moved one at a time, so these keep each column of a run or a partition near the size of a core's cache.
constexpr u64 cached_run_rows = 1 << 17;
constexpr u64 cached_run_bytes = 8 << 20;
constexpr u64 cached_partition_rows = 1 << 15;
constexpr u64 cached_partition_bytes = 2 << 20;
// With fewer rows, another thread costs more than it saves.
constexpr u64 least_shared_rows = 1 << 13;
// A device needs many rows to repay its launches.
constexpr u64 device_partition_rows = 1 << 20;
// A fragment is one partition's share of one run, and has a fixed cost.
constexpr u64 least_fragment_bytes = 512;
constexpr u64 good_fragment_rows = 256;
constexpr u64 most_split_partitions = 4096;

u64 bytes_per_row(const PartitionView& rows) { return rows.bytes() / rows.rows() + 1; }
u64 working_bytes(const PartitionView& rows) { return rows.bytes() + rows.rows() * sorting_bytes_per_row; }

}  // namespace

SplitSizes::SplitSizes(const Resources& resources)
    : threads_(resources.threads),
      available_bytes_(resources.memory->available()),
      thread_bytes_(std::max<u64>(available_bytes_ / 4 / threads_, 64 << 10)),
      is_on_device_(resources.on_device) {}

bool SplitSizes::needs_no_split(const PartitionView& rows) const {
  const u64 most_rows = is_on_device_ ? device_partition_rows : threads_ == 1 ? cached_run_rows : 3 * least_shared_rows;
  return rows.rows() <= most_rows && !is_too_large(rows);
}

bool SplitSizes::is_too_large(const PartitionView& rows) const {
  const u64 most_rows = is_on_device_ ? 4 * device_partition_rows : 32 * cached_partition_rows;
  return rows.rows() > most_rows || (rows.rows() > 1 && working_bytes(rows) > thread_bytes_);
}

// A fragment on disk costs a system call, so rows that will spill are cut into larger pieces.
u64 SplitSizes::scale_for(const PartitionView& rows) const {
  return rows.has_spilled() || rows.bytes() > available_bytes_ / 2 ? 4 : 1;
}

u64 SplitSizes::share_of(const PartitionView& rows) const {
  return std::max(rows.rows() / (4 * threads_), least_shared_rows);
}

u64 SplitSizes::run_rows(const PartitionView& rows) const {
  const u64 bytes = std::min(scale_for(rows) * cached_run_bytes, thread_bytes_);
  return std::min({scale_for(rows) * cached_run_rows, bytes / bytes_per_row(rows) + 1, 2 * share_of(rows)});
}

std::vector<PartitionView::Run> SplitSizes::runs_of(const PartitionView& rows) const {
  return rows.runs(run_rows(rows), std::min(scale_for(rows) * cached_run_bytes, thread_bytes_));
}

u64 SplitSizes::partitions_for(const PartitionView& rows) const {
  const u64 scale = scale_for(rows);
  const u64 cached_rows = scale * std::min(cached_partition_rows, cached_partition_bytes / bytes_per_row(rows) + 1);
  // Partitions outgrow the cache a little before their fragments become short.
  const u64 grown_rows = std::clamp(rows.rows() * good_fragment_rows / cached_run_rows, cached_rows, 3 * cached_rows);
  const u64 each = is_on_device_ ? device_partition_rows : std::min(grown_rows, share_of(rows));
  // A partition may come out twice as large as was meant, and several results for each thread wait for their turn.
  const u64 wanted = std::max(rows.rows() / each, 2 * working_bytes(rows) / thread_bytes_) + 1;
  const u64 most = run_rows(rows) * bytes_per_row(rows) / (scale * least_fragment_bytes);
  return std::clamp<u64>(wanted, 2, std::clamp<u64>(most, 16, most_split_partitions));
}

u64 SplitSizes::sample_rows(const PartitionView& rows, u64 wanted) const {
  const u64 most_bytes = std::min(thread_bytes_ * threads_ / 2, rows.bytes() / 16 + (1 << 16));
  return std::max<u64>(std::min(wanted, most_bytes / bytes_per_row(rows)), 4);
}

void add_in_runs(RowStore& store, Position position, Chunk rows) {
  if (rows.rows <= cached_run_rows) return store.add(position, std::move(rows));
  for (std::size_t first = 0; first < rows.rows; first += cached_run_rows)
    store.add(position, rows.slice(first, std::min<std::size_t>(cached_run_rows, rows.rows - first)));
}

}  // namespace graphynx
