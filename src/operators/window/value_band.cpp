#include "operators/window/value_band.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include "base/large_vector.hpp"
#include "columns/words.hpp"
#include "operators/sort/sort_kernels.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {
namespace {

constexpr std::size_t read_rows = 16 << 10;
constexpr unsigned bin_bits = 14;

// A range of ranks that has the value at one place. Each histogram narrows it to one bin.
struct Bracket {
  bool is_narrow(u64 most_values) const { return low == high || values <= most_values; }

  void count(std::span<const u64> ranks) {
    bins.resize((1 << bin_bits) + 1);
    u64* __restrict const counts = bins.data();
    const u64 width = high - low;
    for (const int bits = shift(); const u64 rank : ranks) {
      if (rank - low <= width) ++counts[(rank - low) >> bits];
    }
  }

  void narrow(const std::vector<u64>& counts) {
    const int bits = shift();
    u64 bin = 0;
    for (; place >= counts[bin]; ++bin) place -= counts[bin];
    values = counts[bin];
    low += bin << bits;
    high = low + std::min(high - low, (u64{1} << bits) - 1);
  }

  int shift() const { return std::max<int>(std::bit_width(high - low), bin_bits) - static_cast<int>(bin_bits); }

  // The place counts from the first of the values within.
  u64 place;
  u64 low;
  u64 high;
  u64 values;
  std::vector<u64> bins = {};
};

}  // namespace

ValueBand::ValueBand(const RowSequence& values, std::span<const RowRange> ranges, const Workspace& workspace)
    : values_(values), ranges_(ranges), workspace_(workspace) {
  read([&](std::span<const u64> ranks) {
    if (ranks.empty()) return;
    count_ += ranks.size();
    const WordSpread spread = spread_of(ranks);
    least_ = std::min(least_, spread.least);
    greatest_ = std::max(greatest_, spread.greatest);
  });
}

void ValueBand::read(const std::function<void(std::span<const u64>)>& visit) const {
  const Buffer<u64> ranks(read_rows);
  for (const auto [first, count] : ranges_) {
    for (std::size_t done = 0; done < count; done += read_rows) {
      workspace_.check_stop();
      const Vector some = values_.read(0, first + done, std::min(read_rows, count - done));
      load_ranks(some, 0, some.rows, ranks.data());
      std::size_t kept = some.valid == nullptr ? some.rows : 0;
      for (std::size_t row = 0; some.valid != nullptr && row < some.rows; kept += some.valid[row++])
        ranks[kept] = ranks[row];
      visit(ranks.view().first(kept));
    }
  }
}

Vector ValueBand::sorted(u64 first, u64 end) const {
  const u64 slack = (end - first) / 4 + 1024;
  Bracket start{first, least_, greatest_, count_};
  Bracket stop{end - 1, least_, greatest_, count_};
  while (!start.is_narrow(slack) || !stop.is_narrow(slack)) {
    const bool are_together = start.low == stop.low && start.high == stop.high;
    start.bins = stop.bins = {};
    read([&](std::span<const u64> ranks) {
      start.count(ranks);
      if (!are_together) stop.count(ranks);
    });
    stop.narrow(are_together ? start.bins : stop.bins);
    start.narrow(start.bins);
  }

  // Any number of values may equal the two ends, so those are only counted.
  const u64 low = start.low;
  const u64 high = stop.high;
  u64 up_to_low = 0;
  LargeVector<u64> between;
  const Buffer<u64> inside(read_rows + 8);
  read([&](std::span<const u64> ranks) {
    const BracketCounts counts = copy_bracket(ranks, low, high, inside.data());
    up_to_low += counts.below;
    for (const u64 rank : inside.view().first(counts.inside)) {
      up_to_low += rank == low ? 1 : 0;
      if (rank != low && rank != high) *between.extend_for_overwrite(1) = rank;
    }
  });
  hwy::VQSort(between.data(), between.size(), hwy::SortAscending());

  const DType type = values_.shape().columns[0].dtype;
  const Buffer<u64> words(end - first);
  for (u64 place = first; place < end; ++place) {
    const u64 rank = place < up_to_low ? low : (place - up_to_low < between.size() ? between[place - up_to_low] : high);
    words[place - first] = word_of_rank(type, rank);
  }
  VectorBuilder band(type, 1, words.size());
  band.append_words(words.data(), words.size());
  return band.finish();
}

}  // namespace graphynx
