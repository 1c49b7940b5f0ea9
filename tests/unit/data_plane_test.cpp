#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <numeric>

#include "base/threads.hpp"
#include "columns/vector_access.hpp"
#include "operators/partitioning.hpp"
#include "support/random.hpp"

namespace graphynx::test {
namespace {

TEST(MemoryPool, BlocksNeverOverlapAndKeepTheirContentsWhenResized) {
  on_threads(3, [](unsigned thread) {
    Random random(thread);
    std::vector<Buffer<u32>> blocks(24);
    for (u32 round = 0; round < 1500; ++round) {
      const std::size_t index = random.bits() % blocks.size();
      Buffer<u32>& block = blocks[index];
      const u32 mark = thread * 100 + index;
      const std::size_t size = 1 + random.bits() % (std::size_t{1} << random.between(4, 20));
      const std::size_t kept = std::min(size, block.size());
      block.resize(size);
      for (std::size_t at = 0; at < kept; at += 1021) ASSERT_EQ(block[at], mark);
      for (std::size_t at = 0; at < size; at += 1021) block[at] = mark;
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block.data()) % 64, 0);
      if (random.one_in(5)) block = {};
    }
  });
}

TEST(Scheduler, NestedLoopsVisitEachIndexOnce) {
  std::vector<std::atomic<int>> visits(std::size_t{40} * 50);
  for_each_index(40, 4, [&](std::size_t outer) {
    for_each_index(50, 3,
                   [&](std::size_t inner, unsigned worker) { visits[outer * 50 + inner] += worker < 3 ? 1 : 9; });
  });
  EXPECT_TRUE(std::ranges::all_of(visits, [](int count) { return count == 1; }));
}

TEST(Scheduler, ThreadsThatWaitForEachOtherAllRun) {
  std::atomic<int> passed = 0;
  for (int round = 0; round < 20; ++round) {
    std::latch all_here(5);
    on_threads(5, [&](unsigned /*thread*/) {
      all_here.arrive_and_wait();
      ++passed;
    });
  }
  EXPECT_EQ(passed, 100);
}

TEST(Scheduler, TheFailureOfTheLowestIndexIsThrown) {
  const auto fail_from_30 = [](std::size_t index) {
    if (index >= 30) throw std::runtime_error(std::to_string(index));
  };
  EXPECT_THAT([&] { for_each_index(100, 4, fail_from_30); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("30")));
}

std::string text_of_row(u64 row) { return std::string(row % 70, 'a') + std::to_string(row); }

// A key, the row's number, and its text, which is null in every seventh row.
Chunk numbered_rows(u64 first, std::size_t count) {
  Column texts(DType::text);
  std::vector<i32> keys;
  for (u64 row = first; row < first + count; ++row) {
    texts.append_text(text_of_row(row), row % 7 != 0);
    keys.push_back(static_cast<i32>(row % 101));
  }
  return {{to_vector(Column::of(keys)), row_numbers(first, count), to_vector(std::move(texts))}, count};
}

TEST(RowStore, APartitionHasItsRowsInOrderWhereverTheyWaited) {
  constexpr std::size_t chunks = 30;
  constexpr std::size_t chunk_rows = 333;
  for (const std::size_t limit : {std::size_t{1} << 30, std::size_t{400'000}, std::size_t{0}}) {
    MemoryBudget budget(limit);
    const std::size_t room = budget.available();
    {
      RowStore store(numbered_rows(0, 5), {&budget}, 6);
      for_each_index(chunks, 3, [&](std::size_t index) {
        const u64 batch = chunks - 1 - index;
        const Chunk rows = numbered_rows(batch * chunk_rows, chunk_rows);
        Grouping grouping = group_by_hash(rows, 1, 6, 0);
        store.add({batch}, take(rows, grouping.order.view()), std::move(grouping.starts));
      });
      store.seal();
      EXPECT_EQ(store.has_spilled(), limit < (1 << 30));
      std::map<i32, std::size_t> partition_of_key;
      u64 total = 0;
      for (std::size_t partition = 0; partition < store.partitions(); ++partition) {
        const Chunk rows = store.gather(partition, 2);
        const std::span<const u64> numbers(rows.columns[1].values<u64>(), rows.rows);
        EXPECT_TRUE(std::ranges::is_sorted(numbers));
        for (std::size_t row = 0; row < rows.rows; ++row) {
          ASSERT_EQ(partition_of_key.try_emplace(rows.columns[0].values<i32>()[row], partition).first->second,
                    partition);
          ASSERT_EQ(rows.columns[2].is_valid(row), numbers[row] % 7 != 0);
          ASSERT_TRUE(numbers[row] % 7 == 0 || as_view(rows.columns[2].text(row)) == text_of_row(numbers[row]));
        }
        total += rows.rows;
      }
      EXPECT_EQ(total, chunks * chunk_rows);
    }
    EXPECT_EQ(budget.available(), room);
  }
}

TEST(Vectors, AMissingRowIsTakenAsNull) {
  const Chunk rows = numbered_rows(0, 20).slice(5, 10);
  const std::vector<u32> picks{3, no_row, 2, 3};
  for (const Vector& column : rows.columns) {
    const Column taken = to_column(take_or_null(column, picks));
    EXPECT_THAT(taken.valid, testing::ElementsAre(1, 0, column.dtype == DType::text ? 0 : 1, 1));
    EXPECT_EQ(value_at(taken, 3), value_at(column, 3));
  }
}

}  // namespace
}  // namespace graphynx::test
