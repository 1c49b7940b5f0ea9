#include "operators/slices.hpp"

#include <algorithm>
#include <cmath>

#include "operators/numbered_chunks.hpp"
#include "operators/sort/lottery.hpp"

namespace graphynx {
namespace {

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

  void consume(std::size_t /*input*/, Position /*position*/, Chunk rows) override { numbered_.add(std::move(rows)); }

  void work_ahead() override {
    numbered_.drain([this](u64 first, const Chunk& rows) {
      store_.add({first, 0}, slice_.fraction ? drawn(first, rows) : in_range(first, rows));
    });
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
  NumberedChunks numbered_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_slice(const SinkSetup& setup) { return std::make_unique<NumberedRowsSink>(setup); }

}  // namespace graphynx
