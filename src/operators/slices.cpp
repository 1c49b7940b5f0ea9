#include "operators/slices.hpp"

#include <algorithm>

#include "base/portable.hpp"
#include "columns/tables.hpp"
#include "operators/sort/sorter.hpp"

namespace graphynx {
namespace {

// Users rely on a seed to pick the same rows, so this may never change.
u64 lot_of(u64 seed, u64 row) { return gx_hash(gx_hash(gx_hash(0x73616D706C65, seed), row), 0); }

// For what can be decided row by row.
class Sieve final : public TableSink {
 public:
  explicit Sieve(const TableSinkSetup& setup)
      : slice_(*setup.node.as<Slice>()),
        store_(std::min(setup.resources.memory_bytes, most_waiting_bytes), setup.resources.spilled) {
    inputs = {outputs = setup.passed};
  }

  void add(std::size_t /*input*/, Table rows) override {
    std::vector<u32> kept;
    for (u32 row = 0; row < rows.rows && store_.rows() + kept.size() != slice_.rows; ++row) {
      const u64 number = seen_ + row;
      if (slice_.fraction ? static_cast<double>(lot_of(*slice_.seed, number) >> 11) < *slice_.fraction * 0x1p53
                          : number >= slice_.offset)
        kept.push_back(row);
    }
    seen_ += rows.rows;
    if (!kept.empty()) store_.add(kept.size() == rows.rows ? std::move(rows) : take_rows(rows, kept));
  }

  PendingTable next_table() override {
    if (given_ == store_.size()) return {};
    return [this, part = given_++] { return store_.take(part); };
  }

 private:
  const Slice& slice_;
  TableStore store_;
  u64 seen_ = 0;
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
  return std::make_unique<Sieve>(setup);
}

}  // namespace graphynx
