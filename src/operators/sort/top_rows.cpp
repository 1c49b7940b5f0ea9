#include "operators/sort/top_rows.hpp"

#include <cmath>

#include "base/spin.hpp"
#include "base/threads.hpp"
#include "operators/sort/bound_filter.hpp"
#include "operators/sort/packed_sort.hpp"

namespace graphynx {

TopRows::TopRows(Chunk shape, std::vector<SortKey> keys, const Resources& resources, u64 limit)
    : keys_(std::move(keys)),
      key_columns_(columns_of(keys_)),
      picked_keys_(in_turn(keys_)),
      resources_(resources),
      limit_(limit),
      most_pool_bytes_(resources.memory->available() / 4),
      sorter_(std::move(shape), keys_, resources, limit) {}

void TopRows::Pool::add(Candidates part) {
  if (part.rows.rows == 0) return;
  rows += part.rows.rows;
  bytes += size_in_bytes(part.rows);
  parts.push_back(std::move(part));
}

void TopRows::add(Position position, Chunk rows) {
  if (limit_ == 0) return;
  std::unique_lock lock = lock_soon(mutex_);
  const std::shared_ptr<const Threshold> threshold = threshold_;
  lock.unlock();
  if (threshold) {
    const LargeVector<u32> kept =
        rows_up_to(rows, keys_, threshold->keys, position <= threshold->position ? rows.rows : 0);
    if (kept.size() == 0) return;
    if (kept.size() != rows.rows) rows = take(rows, kept.view());
  }
  lock = lock_soon(mutex_);
  pool_.add({position, std::move(rows)});
  if (!is_full(pool_) && pool_.bytes <= most_pool_bytes_) return;
  Pool pool = std::exchange(pool_, {});
  lock.unlock();

  narrow(pool);
  const bool is_too_large = pool.bytes > most_pool_bytes_;
  if (!is_too_large) lock = lock_soon(mutex_);
  for (Candidates& part : pool.parts)
    is_too_large ? sorter_.add(part.position, std::move(part.rows)) : pool_.add(std::move(part));
}

void TopRows::combine() {
  narrow(pool_);
  for (Candidates& part : pool_.parts) sorter_.add(part.position, std::move(part.rows));
  sorter_.combine();
}

void TopRows::narrow(Pool& pool) {
  std::ranges::stable_sort(pool.parts, {}, &Candidates::position);
  for (u64 seed = 0; is_full(pool); ++seed) try_threshold(pool, seed);
}

// It changes nothing if the sample misleads, so that too few rows would be left.
void TopRows::try_threshold(Pool& pool, u64 seed) {
  resources_.check_stop();
  const SampleDraw draw(pool.rows, std::clamp<u64>(pool.rows / 128, 256, 4096), seed);
  std::vector<Chunk> samples;
  // The part and the row of each row of the sample.
  std::vector<std::pair<std::size_t, u32>> origins;
  for (u64 part = 0, first = 0; part < pool.parts.size(); first += pool.parts[part++].rows.rows) {
    const std::vector<u32> drawn = draw.rows_among(first, pool.parts[part].rows.rows);
    if (!drawn.empty()) samples.push_back(take(pool.parts[part].rows.pick(key_columns_), drawn));
    for (const u32 row : drawn) origins.emplace_back(part, row);
  }
  const Chunk sample = concatenate(samples);
  const double expected =
      static_cast<double>(limit_) * static_cast<double>(sample.rows) / static_cast<double>(pool.rows);
  const u64 place = sample.rows == pool.rows ? limit_ - 1 : static_cast<u64>(expected + 2.5 * std::sqrt(expected) + 1);
  const u32 chosen = packed_sort(sample, picked_keys_)[place];
  const auto [own_part, own_row] = origins[chosen];
  Threshold threshold{take(sample, {&chosen, 1}), pool.parts[own_part].position};

  std::vector<Candidates> kept(pool.parts.size());
  for_each_index(kept.size(), pool.rows < (1 << 18) ? 1 : resources_.threads, [&](std::size_t part) {
    const auto& [position, rows] = pool.parts[part];
    const std::size_t end_of_equals = part < own_part ? rows.rows : part == own_part ? own_row + 1 : 0;
    const LargeVector<u32> some = rows_up_to(rows, keys_, threshold.keys, end_of_equals);
    if (some.size() != 0) kept[part] = {position, some.size() == rows.rows ? rows : take(rows, some.view())};
  });
  Pool narrowed;
  for (Candidates& part : kept) narrowed.add(std::move(part));
  if (narrowed.rows < limit_) return;
  pool = std::move(narrowed);
  tighten(std::move(threshold));
}

void TopRows::tighten(Threshold threshold) {
  const std::unique_lock lock = lock_soon(mutex_);
  if (threshold_) {
    const std::weak_ordering order = compare_rows(picked_keys_, threshold.keys, 0, threshold_->keys, 0);
    if (std::is_gt(order) || (std::is_eq(order) && threshold.position >= threshold_->position)) return;
  }
  threshold_ = std::make_shared<const Threshold>(std::move(threshold));
}

}  // namespace graphynx
