#include "operators/slices.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/portable.hpp"
#include "columns/tables.hpp"
#include "operators/sort/sorter.hpp"

namespace graphynx {
namespace {

// Users rely on a seed to pick the same rows, so this may never change.
u64 lot_of(u64 seed, u64 row) { return gx_hash(gx_hash(gx_hash(0x73616D706C65, seed), row), 0); }

// For `limit`, and for a `sample` that takes a fraction. Whether either keeps a row depends only on that row's number.
// Chunks are given their numbers in order, which is next to no work, and any thread then picks and stores their rows.
class NumberedRowsSink final : public Sink {
 public:
  explicit NumberedRowsSink(const SinkSetup& setup)
      : slice_(*setup.node.as<Slice>()),
        store_(empty_chunk(setup.graph, setup.passed), setup.resources.waiting_settings()) {
    inputs = {outputs = setup.passed};
  }

  bool needs_order() const override { return true; }

  void consume(std::size_t /*input*/, Position /*position*/, Chunk rows) override {
    const std::scoped_lock lock(mutex_);
    const u64 first = std::exchange(seen_, seen_ + rows.rows);
    numbered_.emplace_back(first, std::move(rows));
  }

  void work_ahead() override {
    for (std::unique_lock lock(mutex_); !numbered_.empty(); lock.lock()) {
      const auto [first, rows] = std::move(numbered_.back());
      numbered_.pop_back();
      lock.unlock();
      if (Chunk kept = slice_.fraction ? drawn(first, rows) : in_range(first, rows); kept.rows != 0)
        store_.add({first, 0}, std::move(kept));
    }
  }

  void combine() override {
    work_ahead();
    store_.seal();
  }

  PendingRows next() override {
    if (given_ == store_.size()) return {};
    return [this, part = given_++] { return store_.take(part); };
  }

  u64 most_chunks() const override { return store_.size(); }

 private:
  Chunk in_range(u64 first, const Chunk& rows) const {
    const u64 skipped = std::min<u64>(slice_.offset - std::min(slice_.offset, first), rows.rows);
    const u64 kept_before = first - std::min(slice_.offset, first);
    const u64 count = std::min(rows.rows - skipped, *slice_.rows - std::min(*slice_.rows, kept_before));
    return count == rows.rows ? rows : rows.slice(skipped, count);
  }

  Chunk drawn(u64 first, const Chunk& rows) const {
    const u64 seed = *slice_.seed;
    const auto threshold = static_cast<u64>(std::ceil(*slice_.fraction * 0x1p53));
    const Buffer<u32> kept(rows.rows + 1);
    std::size_t count = 0;
    for (u32 row = 0; row < rows.rows; ++row) {
      kept[count] = row;
      count += lot_of(seed, first + row) >> 11 < threshold ? 1 : 0;
    }
    return count == rows.rows ? rows : take(rows, {kept.data(), count});
  }

  const Slice& slice_;
  RowStore store_;
  std::mutex mutex_;
  u64 seen_ = 0;
  // With the number of their first row.
  std::vector<std::pair<u64, Chunk>> numbered_;
  std::size_t given_ = 0;
};

// The rows with the lowest lots, put back in their order.
class Lottery final : public TableSink {
 public:
  explicit Lottery(const TableSinkSetup& setup)
      : seed_(*setup.node.as<Slice>()->seed),
        by_lot_({{setup.passed.size() + 1}}, setup.resources.share(2), setup.node.as<Slice>()->rows),
        by_place_({{setup.passed.size()}}, setup.resources.share(2)) {
    inputs = {outputs = setup.passed};
  }

  void add(std::size_t /*input*/, Table rows) override {
    rows.columns.insert(rows.columns.end(), 2, numbered_from(seen_, rows.rows));
    for (u64& lot : rows.columns.back().data_as<u64>()) lot = lot_of(seed_, lot);
    seen_ += rows.rows;
    by_lot_.add(std::move(rows));
  }

  PendingTable next_table() override {
    while (const PendingTable winners = by_lot_.next()) by_place_.add(winners());
    return by_place_.next();
  }

 private:
  u64 seed_;
  Sorter by_lot_;
  Sorter by_place_;
  u64 seen_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_slice(const TableSinkSetup& setup) {
  const Slice& slice = *setup.node.as<Slice>();
  if (slice.seed && slice.rows) return std::make_unique<Lottery>(setup);
  return std::make_unique<NumberedRowsSink>(SinkSetup{setup.graph, setup.node, setup.passed, setup.resources});
}

}  // namespace graphynx
