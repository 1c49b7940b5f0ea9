#include "jobs/batcher.hpp"

#include <algorithm>
#include <numeric>

#include "base/portable.hpp"

namespace graphynx {

void Batcher::RowQueue::push(Table rows) {
  const std::size_t count = rows.rows;
  if (count != 0) parts_.push_back({std::make_shared<Table>(std::move(rows)), 0, count});
  rows_ += count;
}

Table Batcher::RowQueue::pop(std::size_t rows) {
  std::vector<resident::Stretch> taken;
  for (rows_ -= rows; rows != 0;) {
    resident::Stretch& front = parts_.front();
    const std::size_t count = std::min(rows, front.rows);
    taken.push_back({front.table, front.first, count});
    front.first += count;
    rows -= count;
    front.rows -= count;
    if (front.rows == 0) parts_.pop_front();
  }
  return resident::joined(taken);
}

void Batcher::add(Table rows) {
  const u64 first = std::exchange(seen_, seen_ + rows.rows);
  if (options_.shards != 1) {
    std::vector<u32> own;
    for (u64 row = (options_.shard + options_.shards - first % options_.shards) % options_.shards; row < rows.rows;
         row += options_.shards)
      own.push_back(static_cast<u32>(row));
    rows = resident::take(rows, own);
  }
  if (options_.shuffle_rows == 0 && options_.rows == 0) return rows.rows != 0 ? give_(std::move(rows)) : void();
  (options_.shuffle_rows != 0 ? unmixed_ : ready_).push(std::move(rows));
  while (options_.shuffle_rows != 0 && buffer_.size() + unmixed_.size() >= options_.shuffle_rows)
    shuffle(options_.shuffle_rows - buffer_.size(), options_.shuffle_rows / 2);
  give_batches();
}

// Users rely on a seed to give the same order, so this may never change.
void Batcher::shuffle(std::size_t new_rows, std::size_t kept) {
  if (new_rows != 0) buffer_.push(unmixed_.pop(new_rows));
  if (buffer_.size() == 0) return;
  const Table all = buffer_.pop(buffer_.size());
  std::vector<u32> order(all.rows);
  std::iota(order.begin(), order.end(), 0);
  const u64 key = gx_hash(gx_hash(0x73687566666C65, options_.seed), options_.shard);
  for (std::size_t left = order.size(); left > 1; --left)
    std::swap(order[left - 1], order[gx_hash(gx_hash(key, draws_++), 0) % left]);
  ready_.push(resident::take(all, std::span(order).subspan(kept)));
  if (kept != 0) buffer_.push(resident::take(all, std::span(order).first(kept)));
}

void Batcher::give_batches() {
  if (options_.rows == 0) return ready_.size() != 0 ? give_(ready_.pop(ready_.size())) : void();
  // The last shard is never ahead of another.
  const u64 most = options_.drop_last ? seen_ / options_.shards : seen_;
  for (; ready_.size() >= options_.rows && given_ + options_.rows <= most; given_ += options_.rows)
    give_(ready_.pop(options_.rows));
}

void Batcher::finish() {
  shuffle(unmixed_.size(), 0);
  give_batches();
  if (!options_.drop_last && ready_.size() != 0) give_(ready_.pop(ready_.size()));
}

}  // namespace graphynx
