#include "operators/join/repeated_keys.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/threads.hpp"
#include "expr/machine.hpp"
#include "operators/partitioning.hpp"

// A counting sort. The rows are first grouped by ranges of keys, so that each thread counts in a range of its own.
namespace graphynx {

std::size_t place_repeated_keys(std::span<u32> places, std::size_t keys, u64* matches, std::size_t stride,
                                unsigned threads) {
  constexpr std::size_t run_rows = 1 << 16;
  const std::size_t wanted_ranges = std::clamp<std::size_t>(keys >> 15, threads == 1 ? 1 : 4 * threads, 1 << 14);
  const auto shift = static_cast<unsigned>(std::bit_width(keys / wanted_ranges));
  const std::size_t ranges = (keys >> shift) + 1;

  // Each run's keys are put in the order of its grouping, and are there replaced by the rows' places.
  std::vector<std::optional<Grouping>> runs((places.size() + run_rows - 1) / run_rows);
  const Buffer<u32> grouped(places.size());
  for_each_range(places.size(), run_rows, threads, [&](std::size_t first, std::size_t count) {
    const Buffer<u16> range_of(count);
    for (std::size_t row = 0; row < count; ++row) range_of[row] = static_cast<u16>(places[first + row] >> shift);
    const Grouping& grouping = runs[first / run_rows].emplace(range_of.view(), ranges);
    for (std::size_t i = 0; i < count; ++i) grouped[first + i] = places[first + grouping.order[i]];
  });

  std::vector<std::size_t> first_repeats(ranges, places.size());
  for_each_index(ranges, threads, [&](std::size_t range) {
    const auto for_each_row = [&](const auto& visit) {
      for (std::size_t run = 0; run < runs.size(); ++run) {
        for (u32 i = runs[run]->starts[range]; i < runs[run]->starts[range + 1]; ++i) {
          if (u32& key = grouped[run * run_rows + i]; key != 0) visit(key, run, i);
        }
      }
    };
    const std::size_t least = range << shift;
    const Buffer<u32> next(std::min(std::size_t{1} << shift, keys + 1 - least));
    std::ranges::fill(next.view(), 0);
    std::size_t repeat = places.size();
    for_each_row([&](u32 key, std::size_t run, u32 i) {
      if (++next[key - least] > 1 && repeat == places.size()) [[unlikely]]
        repeat = run * run_rows + runs[run]->order[i];
    });
    first_repeats[range] = repeat;
    u32 place = 1;
    for (const std::optional<Grouping>& run : runs) place += run->starts[range];
    for (std::size_t key = 0; key < next.size(); ++key) {
      if (next[key] != 0) matches[(least + key) * stride] = pair(next[key], place);
      place += std::exchange(next[key], place);
    }
    for_each_row([&](u32& key, std::size_t /*run*/, u32 /*i*/) { key = next[key - least]++; });
  });

  for_each_range(places.size(), run_rows, threads, [&](std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) places[first + runs[first / run_rows]->order[i]] = grouped[first + i];
  });
  return std::ranges::min(first_repeats);
}

}  // namespace graphynx
