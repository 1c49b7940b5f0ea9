#include "columns/row_store.hpp"

#include <algorithm>
#include <deque>

#include "base/errors.hpp"
#include "base/spin.hpp"
#include "base/threads.hpp"

namespace graphynx {

RowStore::RowStore(Chunk shape, const SpillSettings& settings, std::size_t partitions)
    : shape_(std::move(shape)),
      settings_(settings),
      partitions_(partitions),
      reservation_(settings.budget),
      has_nulls_(shape_.columns.size()) {
  shape_.rows = 0;
  for (Vector& column : shape_.columns) column = Vector(column.dtype, column.width);
}

void RowStore::spill(StoredPart& part) {
  part.spilled = files_.write(std::exchange(part.held, {}), part.starts);
  reservation_.release(std::exchange(part.held_bytes, 0));
  has_spilled_ = true;
  if (settings_.spilled != nullptr) *settings_.spilled += part.spilled.offsets.back() - part.spilled.offsets[0];
}

void RowStore::add(Position position, Chunk rows, std::vector<u32> starts) {
  if (rows.rows == 0) return;
  ensure(rows.rows < no_row, "a chunk has too many rows to be stored");
  if (starts.empty()) starts = {0, static_cast<u32>(rows.rows)};
  // The caller's own memory would stay where it is anyway.
  std::size_t own_bytes = 0;
  for (const Vector& column : rows.columns) own_bytes += column.keeper == Keeper::engine ? size_in_bytes(column) : 0;
  std::vector<std::size_t> with_nulls;
  for (std::size_t column = 0; column < rows.columns.size(); ++column) {
    if (rows.columns[column].valid != nullptr) with_nulls.push_back(column);
  }
  StoredPart part{position, std::move(starts), size_in_bytes(rows), std::move(rows)};
  rows_ += part.starts.back();
  bytes_ += part.bytes;
  if (reservation_.bytes() + own_bytes <= settings_.most_held_bytes && reservation_.try_hold(own_bytes)) {
    part.held_bytes = own_bytes;
  } else {
    spill(part);
  }
  const std::unique_lock lock = lock_soon(mutex_);
  parts_.push_back(std::move(part));
  for (const std::size_t column : with_nulls) has_nulls_[column] = true;
}

void RowStore::seal() {
  if (!std::ranges::is_sorted(parts_, {}, &StoredPart::position))
    std::ranges::stable_sort(parts_, {}, &StoredPart::position);
  for (u64 row = 0; StoredPart& part : parts_) part.first_row = std::exchange(row, row + part.starts.back());
}

void RowStore::evict(unsigned threads) {
  for_each_index(size(), threads, [&](std::size_t part) {
    if (parts_[part].held_bytes != 0) spill(parts_[part]);
  });
}

std::size_t RowStore::part_of(u64 row) const {
  return std::ranges::upper_bound(parts_, row, {}, &StoredPart::first_row) - parts_.begin() - 1;
}

Chunk RowStore::fragment(std::size_t part, std::size_t partition) const {
  const StoredPart& stored = parts_[part];
  const std::size_t rows = stored.starts[partition + 1] - stored.starts[partition];
  if (stored.spilled.file == nullptr) return stored.held.slice(stored.starts[partition], rows);
  return SpillFiles::read(stored.spilled, partition, shape_, rows);
}

Vector RowStore::read(std::size_t part, std::size_t partition, std::size_t column, std::size_t first,
                      std::size_t count) const {
  const StoredPart& stored = parts_[part];
  const std::size_t rows = stored.starts[partition + 1] - stored.starts[partition];
  return SpillFiles::read(stored.spilled, partition, shape_, rows, column, first, count);
}

Chunk RowStore::get(std::size_t part) const {
  if (parts_[part].spilled.file == nullptr) return parts_[part].held;
  std::vector<Chunk> fragments;
  fragments.reserve(partitions_);
  for (std::size_t partition = 0; partition < partitions_; ++partition) fragments.push_back(fragment(part, partition));
  return concatenate(fragments);
}

Chunk RowStore::take(std::size_t part) {
  if (parts_[part].spilled.file != nullptr) return get(part);
  reservation_.release(std::exchange(parts_[part].held_bytes, 0));
  return std::exchange(parts_[part].held, {});
}

Chunk RowStore::get(std::size_t first_part, std::size_t count, unsigned threads) const {
  if (count == 0) return shape_;
  std::vector<Chunk> chunks(count);
  for_each_index(count, has_spilled_ ? threads : 1, [&](std::size_t i) { chunks[i] = get(first_part + i); });
  return concatenate(chunks, threads);
}

std::vector<std::size_t> RowStore::runs(std::size_t most_rows, std::size_t most_bytes) const {
  std::vector<std::size_t> firsts;
  for (std::size_t part = 0, rows = 0, bytes = 0; part < size(); ++part) {
    rows += rows_of(part);
    bytes += bytes_of(part);
    if (part != 0 && rows <= most_rows && bytes <= most_bytes) continue;
    firsts.push_back(part);
    rows = rows_of(part);
    bytes = bytes_of(part);
  }
  firsts.push_back(size());
  return firsts;
}

u64 RowStore::rows_in(std::size_t partition) const {
  u64 rows = 0;
  for (const StoredPart& part : parts_) rows += part.starts[partition + 1] - part.starts[partition];
  return rows;
}

u64 RowStore::bytes_of(std::size_t part, std::size_t partition) const {
  const StoredPart& stored = parts_[part];
  if (!is_in_memory(part)) return stored.spilled.offsets[partition + 1] - stored.spilled.offsets[partition];
  return (stored.bytes / stored.starts.back() + 1) * (stored.starts[partition + 1] - stored.starts[partition]);
}

u64 RowStore::bytes_in(std::size_t partition) const {
  u64 bytes = 0;
  for (std::size_t part = 0; part < size(); ++part) bytes += bytes_of(part, partition);
  return bytes;
}

Chunk RowStore::gather(std::size_t partition, unsigned threads) const {
  std::deque<Chunk> loaded;
  std::vector<ChunkRange> ranges;
  ranges.reserve(size());
  for (std::size_t part = 0; part < size(); ++part) {
    const StoredPart& stored = parts_[part];
    const std::size_t rows = stored.starts[partition + 1] - stored.starts[partition];
    if (rows == 0) continue;
    ranges.push_back(stored.spilled.file == nullptr
                         ? ChunkRange{&stored.held, stored.starts[partition], rows}
                         : ChunkRange{&loaded.emplace_back(fragment(part, partition)), 0, rows});
  }
  return ranges.empty() ? shape_ : concatenate(ranges, threads);
}

}  // namespace graphynx
