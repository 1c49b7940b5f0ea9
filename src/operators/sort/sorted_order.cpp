#include "operators/sort/sorted_order.hpp"

#include <numeric>

#include "base/stopping.hpp"
#include "base/threads.hpp"
#include "operators/sort/packed_sort.hpp"
#include "operators/sort/row_sorter.hpp"

namespace graphynx {

// Many rows go through a sample sort of their keys and their numbers.
Buffer<u32> sorted_order(const Chunk& rows, std::span<const SortKey> keys, unsigned threads) {
  constexpr std::size_t step = 1 << 16;
  if (keys.empty() || rows.rows <= (threads == 1 ? 16 * step : step)) return packed_sort(rows, keys);
  const Chunk keyed = rows.pick(columns_of(keys));
  Chunk shape = keyed.slice(0, 0);
  shape.columns.emplace_back(DType::u32);

  MemoryBudget unlimited(~std::size_t{0} / 2);
  RowSorter sorter(std::move(shape), in_turn(keys), {&unlimited, threads, nullptr, StopScope::current()});
  for_each_range(rows.rows, step, threads, [&](std::size_t first, std::size_t count) {
    VectorBuilder numbers(DType::u32, 1, count);
    u32* const values = numbers.extend<u32>(count);
    std::iota(values, values + count, static_cast<u32>(first));
    Chunk some = keyed.slice(first, count);
    some.columns.push_back(numbers.finish());
    sorter.add({first}, std::move(some));
  });
  sorter.combine();
  Buffer<u32> order(rows.rows);
  for_each_index(sorter.most_chunks(), threads, [&](std::size_t number) {
    const auto [chunk, places] = sorter.chunk_and_order(number);
    std::ranges::transform(places.view(), &order[sorter.first_row_of(number)],
                           [numbers = chunk.columns.back().values<u32>()](u32 place) { return numbers[place]; });
  });
  return order;
}

}  // namespace graphynx
