#include "operators/aggregate/group_order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/threads.hpp"

namespace graphynx {
namespace {

using Place = GroupOrder::Place;

constexpr std::size_t least_part_size = 8192;
constexpr int bucket_bits = 12;

// By radix, over only the bytes in which they differ.
void sort_by_position(std::vector<Place>& places) {
  u64 varying = 0;
  for (const Place& place : places) varying |= place.position ^ places[0].position;
  std::vector<Place> sorted(places.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if (static_cast<u8>(varying >> shift) == 0) continue;
    std::array<std::size_t, 256> starts{};
    for (const Place& place : places) ++starts[static_cast<u8>(place.position >> shift)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const Place& place : places) sorted[starts[static_cast<u8>(place.position >> shift)]++] = place;
    places.swap(sorted);
  }
}

}  // namespace

// A counting sort into buckets of neighbouring batches. A part is some neighbouring buckets.
GroupOrder::GroupOrder(std::vector<const KeyIndex*> indexes, unsigned threads) : indexes_(std::move(indexes)) {
  std::size_t total = 0;
  for (const KeyIndex* index : indexes_) total += index->entry_count() - 1;
  threads = std::min<std::size_t>(threads, 1 + total / least_part_size);

  std::vector<LargeVector<u64>> positions(indexes_.size());
  std::vector<u64> latest(indexes_.size());
  for_each_index(indexes_.size(), threads, [&](std::size_t i) {
    const KeyIndex& index = *indexes_[i];
    u64* const copies = positions[i].extend(index.entry_count() - 1);
    for (u32 entry = 1; entry < index.entry_count(); ++entry) copies[entry - 1] = ~*index.own_words(entry);
    latest[i] = std::reduce(copies, copies + positions[i].size(), u64{0}, std::ranges::max);
  });
  const u64 last = std::ranges::max(latest);
  const int shift = total < least_part_size ? 63 : std::max(32, static_cast<int>(std::bit_width(last)) - bucket_bits);

  std::vector next(indexes_.size(), std::vector<std::size_t>((last >> shift) + 1));
  for_each_index(indexes_.size(), threads, [&](std::size_t i) {
    for (const u64 position : positions[i].view()) ++next[i][position >> shift];
  });
  for (std::size_t bucket = 0, placed = 0; placed < total; ++bucket) {
    for (std::vector<std::size_t>& counts : next) placed += std::exchange(counts[bucket], placed);
    if (placed == total || placed - part_starts_.back() >= least_part_size) part_starts_.push_back(placed);
  }
  places_.extend(total);
  for_each_index(indexes_.size(), threads, [&](std::size_t i) {
    for (u32 entry = 0; const u64 position : positions[i].view())
      places_[next[i][position >> shift]++] = {position, static_cast<u32>(i), ++entry};
  });
}

std::vector<FinishedGroup> GroupOrder::part(std::size_t number) const {
  std::vector places(places_.data() + part_starts_[number], places_.data() + part_starts_[number + 1]);
  sort_by_position(places);
  std::vector<FinishedGroup> groups;
  groups.reserve(places.size());
  for (const Place& place : places)
    groups.push_back({indexes_[place.index]->entry(place.entry), indexes_[place.index]->bytes().data()});
  return groups;
}

}  // namespace graphynx
