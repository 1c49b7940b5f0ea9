#include "operators/aggregate/group_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "operators/partitioning.hpp"

namespace graphynx {
namespace {

constexpr std::size_t least_range_rows = std::size_t{4} << 10;
constexpr std::size_t most_range_rows = std::size_t{32} << 10;
constexpr std::size_t most_range_bytes = std::size_t{4} << 20;
constexpr int digit_bits = 10;

}  // namespace

Vector first_positions(const GroupTable& groups) {
  VectorBuilder builder(DType::u64, 1, groups.size());
  u64* const positions = builder.extend<u64>(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) positions[i] = groups.layout().first_position(groups.entry(i + 1));
  return builder.finish();
}

// By radix, over only the bits in which the positions differ.
Buffer<u32> order_by_position(const Vector& positions) {
  const std::span<const u64> words(positions.values<u64>(), positions.rows);
  Buffer<u32> order(words.size());
  std::iota(order.data(), order.data() + words.size(), 0);
  if (std::ranges::is_sorted(words)) return order;
  u64 varying = 0;
  for (const u64 word : words) varying |= word ^ words[0];
  Buffer<u32> next(words.size());
  const Buffer<u16> digits(words.size());
  constexpr u64 mask = (1U << digit_bits) - 1;
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(mask << shift);
    u32 starts[mask + 1]{};
    for (std::size_t i = 0; i < words.size(); ++i) digits[i] = words[i] >> shift & mask;
    for (const u16 digit : digits.view()) ++starts[digit];
    std::exclusive_scan(std::begin(starts), std::end(starts), starts, u32{0});
    for (const u32 row : order.view()) next[starts[digits[row]]++] = row;
    std::swap(order, next);
  }
  return order;
}

void GroupOrder::choose_ranges(const GroupTable& sample, const Vector& positions, double share) {
  const auto total = static_cast<std::size_t>(static_cast<double>(sample.size()) / share);
  const std::size_t threads = resources_.threads;
  const std::size_t bytes = std::min(resources_.memory->available() / (8 * threads), most_range_bytes);
  const std::size_t row_bytes = sample.layout().stride() * sizeof(u64) + sample.texts().size() / sample.size();
  const std::size_t rows = std::min(std::clamp(total / (4 * threads), least_range_rows, most_range_rows),
                                    std::max(bytes, resources_.batch_bytes / 8) / row_bytes + 1);
  const std::size_t ranges = std::min({total / rows + 1, sample.size(), most_partitions});
  const Buffer<u32> order = order_by_position(positions);
  bounds_.assign(ranges + 1, 0);
  for (std::size_t i = 1; i < ranges; ++i) bounds_[i] = positions.values<u64>()[order[i * sample.size() / ranges]];
  bounds_.back() = ~u64{0};
}

void GroupOrder::add(const GroupTable& groups, double share, const Tabulate& tabulate) {
  const Vector positions = first_positions(groups);
  std::call_once(has_ranges_, [&] {
    choose_ranges(groups, positions, share);
    Chunk shape = tabulate({});
    shape.columns.emplace_back(DType::u64);
    store_.emplace(std::move(shape), resources_.spill_settings(), bounds_.size() - 1);
  });
  const Buffer<u16> range_of(positions.rows);
  // Fragments are combined roughly in order, so a group is mostly in the range of the one before.
  for (std::size_t i = 0, range = 0; i < positions.rows; ++i) {
    const u64 position = positions.values<u64>()[i];
    if (position < bounds_[range] || position >= bounds_[range + 1])
      range = std::upper_bound(bounds_.begin(), bounds_.end() - 1, position) - bounds_.begin() - 1;
    range_of[i] = static_cast<u16>(range);
  }
  Grouping grouping(range_of.view(), store_->partitions());
  Chunk rows = tabulate(grouping.order.view());
  rows.columns.push_back(take(positions, grouping.order.view()));
  store_->add({}, std::move(rows), std::move(grouping.starts));
}

std::size_t GroupOrder::seal() {
  if (!store_) return 0;
  store_->seal();
  return store_->partitions();
}

Chunk GroupOrder::range(std::size_t number) const {
  resources_.check_stop();
  Chunk rows = store_->gather(number);
  const Buffer<u32> order = order_by_position(rows.columns.back());
  rows.columns.pop_back();
  return take(rows, order.view());
}

}  // namespace graphynx
