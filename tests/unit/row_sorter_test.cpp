#include "operators/sort/row_sorter.hpp"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "base/threads.hpp"
#include "columns/vector_access.hpp"
#include "operators/sort/selection.hpp"
#include "operators/sort/sorted_order.hpp"
#include "operators/sort/top_rows.hpp"

namespace graphynx {
namespace {

// Null, a number or a text. A long double holds every i64 and every f64.
using SortedCell = std::optional<std::pair<long double, std::string>>;

// Random keys of many shapes, and their order as `std::stable_sort` finds it.
class RandomKeys {
 public:
  RandomKeys(u64 seed, std::size_t rows) : random_(seed) {
    chunk.rows = rows;
    for (std::size_t key = 0, count = 1 + below(3); key < count; ++key) {
      keys.push_back({key, below(2) == 0, below(2) == 0});
      add_column();
    }
    chunk.columns.push_back(row_numbers(0, rows));
    order.resize(rows);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](u32 a, u32 b) { return comes_before(a, b); });
  }

  u64 below(u64 end) { return random_() % end; }

  bool comes_before(u32 a, u32 b) const {
    for (const SortKey& key : keys) {
      const SortedCell& left = cells_[key.column][a];
      const SortedCell& right = cells_[key.column][b];
      if (left.has_value() != right.has_value()) return right.has_value() == key.nulls_first;
      if (left != right) return (left < right) != key.descending;
    }
    return false;
  }

  // Adds the rows in chunks, from many threads, and returns the numbers of the rows that come out.
  template <class Sorter>
  std::vector<u32> sort_with(Sorter& sorter) {
    for_each_range(chunk.rows, 100 + below(3000), 4,
                   [&](std::size_t first, std::size_t count) { sorter.add({first}, chunk.slice(first, count)); });
    sorter.combine();
    std::vector<u32> numbers;
    while (const PendingRows pending = sorter.next()) {
      const Vector column = pending().columns.back();
      numbers.insert(numbers.end(), column.values<u64>(), column.values<u64>() + column.rows);
    }
    return numbers;
  }

  Chunk chunk;
  std::vector<SortKey> keys;
  std::vector<u32> order;

 private:
  u64 draw(u64 shape, std::size_t row) {
    switch (shape) {
      case 0: return random_();
      case 1: return below(3);
      case 2: return below(500) - 250;
      case 3: return row / 3;
      case 4: return 0 - row;
      case 5: return below(4) != 0 ? 7 : random_();
      case 6: return random_() >> below(64);
      default: return (below(2) << 63) - below(2);
    }
  }

  static std::string text_of(u64 word, u64 style) {
    if (style == 0) return std::to_string(word);
    if (style == 1) return "https://example.com/" + std::to_string(word % 3) + "/a/long/path/" + std::to_string(word);
    if (style == 2) return std::string(word % 23, '\0') + std::string(word / 23 % 3, '\xFF');
    return std::string(word % 5 == 0 ? 150 : word % 17, 'x') + static_cast<char>(word >> 8);
  }

  static f64 float_of(u64 word) {
    const f64 special[] = {0.0, -0.0, gx_nan(), -gx_nan(), HUGE_VAL, -HUGE_VAL};
    return word % 41 < std::size(special) ? special[word % 41] : static_cast<f64>(static_cast<i64>(word)) / 8;
  }

  void add_column() {
    const DType types[] = {DType::i64, DType::u64,  DType::i32,  DType::i8,  DType::f64,
                           DType::f32, DType::text, DType::text, DType::text};
    const DType& type = types[below(std::size(types))];
    const u64 shape = below(8);
    const u64 style = below(4);
    const u64 null_tenths = std::array{0, 0, 0, 1, 7, 10}[below(6)];
    Column column(type);
    std::vector<SortedCell>& cells = cells_.emplace_back();
    for (std::size_t row = 0; row < chunk.rows; ++row) {
      const u64 word = draw(shape, row);
      append_value(column, type.is_variable() ? Scalar{0, text_of(word, style)}
                                              : Scalar{type.is_float() ? word_of_float(type, float_of(word)) : word});
      // A null keeps its value, which must not count.
      column.valid[row] = below(10) < null_tenths ? 0 : 1;
      cells.push_back(column.valid[row] != 0 ? cell_of(type, value_at(column, row)) : SortedCell());
    }
    Vector vector = to_vector(std::move(column));
    chunk.columns.push_back(type.is_variable() && below(3) == 0 ? encoded(vector) : vector);
  }

  static SortedCell cell_of(const DType& type, const Scalar& value) {
    if (!type.is_float()) {
      const auto as_signed = static_cast<long double>(static_cast<i64>(value.word));
      return {{type == DType::u64 ? static_cast<long double>(value.word) : as_signed, value.text}};
    }
    const f64 number = float_of_word(type, value.word);
    return std::isnan(number) ? SortedCell({HUGE_VALL, "after infinity"}) : SortedCell({number, ""});
  }

  // Each text has two entries, as Arrow allows.
  static Vector encoded(const Vector& texts) {
    struct Memory {
      Vector flat;
      std::vector<u32> codes;
    };
    const auto memory = std::make_shared<Memory>(Memory{texts, {}});
    Column entries(DType::text);
    std::map<std::pair<std::string_view, bool>, u32> known;
    for (std::size_t row = 0; row < texts.rows; ++row) {
      const auto [entry, is_new] = known.try_emplace({as_view(texts.text(row)), row % 2 == 0}, known.size());
      if (is_new) entries.append_text(entry->first.first, true);
      memory->codes.push_back(entry->second);
    }
    const auto dictionary = std::make_shared<const Vector>(to_vector(std::move(entries)));
    Vector coded = *dictionary;
    coded.rows = texts.rows;
    coded.valid = texts.valid;
    coded.codes = memory->codes.data();
    coded.dictionary = dictionary;
    coded.owner = memory;
    coded.column = nullptr;
    return coded;
  }

  std::mt19937_64 random_;
  std::vector<std::vector<SortedCell>> cells_;
};

Chunk shape_of(const Chunk& rows) {
  Chunk shape;
  for (const Vector& column : rows.columns) shape.columns.emplace_back(column.dtype);
  return shape;
}

TEST(SortedOrder, IsThatOfAStableSort) {
  for (u64 seed = 0; seed < 300; ++seed) {
    const RandomKeys rows(seed, std::array{0, 1, 2, 9, 70, 600, 2500}[seed % 7]);
    ASSERT_TRUE(std::ranges::equal(sorted_order(rows.chunk, rows.keys).view(), rows.order)) << seed;
  }
}

TEST(SortedOrder, IsTheSameOnManyThreads) {
  for (u64 seed = 0; seed < 3; ++seed) {
    const RandomKeys rows(seed, 70'000);
    ASSERT_TRUE(std::ranges::equal(sorted_order(rows.chunk, rows.keys, 4).view(), rows.order)) << seed;
  }
}

TEST(SortKeys, NeighboursCompareAsInTheSort) {
  for (u64 seed = 0; seed < 100; ++seed) {
    const RandomKeys rows(seed, 1200);
    ASSERT_EQ(is_sorted(rows.chunk, rows.keys), std::ranges::is_sorted(rows.order)) << seed;
    const Chunk sorted = take(rows.chunk, rows.order);
    ASSERT_TRUE(is_sorted(sorted, rows.keys)) << seed;
    std::vector<u8> flags(sorted.rows);
    mark_changes(sorted, rows.keys, flags.data());
    for (std::size_t row = 0; row < sorted.rows; ++row)
      ASSERT_EQ(flags[row] == 1, row == 0 || rows.comes_before(rows.order[row - 1], rows.order[row])) << seed;
  }
}

TEST(RowSorter, SortsInMemoryAndOnDisk) {
  for (u64 seed = 0; seed < 60; ++seed) {
    const bool is_tight = seed % 6 != 0;
    RandomKeys rows(seed, is_tight ? 9000 : 30'000);
    MemoryBudget budget(is_tight ? 100'000 : 1 << 30);
    std::atomic<u64> spilled = 0;
    RowSorter sorter(shape_of(rows.chunk), rows.keys, {&budget, 4, &spilled});
    ASSERT_EQ(rows.sort_with(sorter), rows.order) << seed;
    ASSERT_EQ(spilled != 0, is_tight) << seed;
  }
}

// With so little memory, a split has too few ranges for all of them to fit.
TEST(RowSorter, SplitsRangesAgain) {
  RandomKeys rows(13, 120'000);
  MemoryBudget budget(100'000);
  std::atomic<u64> spilled = 0;
  RowSorter sorter(shape_of(rows.chunk), rows.keys, {&budget, 4, &spilled});
  EXPECT_EQ(rows.sort_with(sorter), rows.order);
  EXPECT_GT(spilled, size_in_bytes(rows.chunk) * 5 / 2);
}

TEST(TopRows, AreTheFirstOfAStableSort) {
  for (u64 seed = 0; seed < 120; ++seed) {
    RandomKeys rows(seed, 5000);
    const u64 limit = std::array{0, 1, 10, 100, 2000, 9000}[seed % 6];
    MemoryBudget budget(seed % 5 == 0 ? 100'000 : 1 << 30);
    TopRows top(shape_of(rows.chunk), rows.keys, {&budget, 4, nullptr}, limit);
    rows.order.resize(std::min(limit, rows.order.size()));
    ASSERT_EQ(rows.sort_with(top), rows.order) << seed;
  }
}

TEST(Selection, FindsTheValuesThatASortWouldPutAtThePlaces) {
  for (u64 seed = 0; seed < 60; ++seed) {
    RandomKeys rows(seed, 6000);
    Chunk values = rows.chunk.pick(0, 1);
    values.columns[0].valid = nullptr;
    const Vector sorted = take(values.columns[0], sorted_order(values, leading_keys(1)).view());
    std::vector<u64> places;
    for (u64 place = rows.below(2), step = seed % 2 == 0 ? 5999 : 200; place < values.rows;
         place += 1 + rows.below(step))
      places.push_back(place);

    MemoryBudget budget(seed % 3 == 0 ? 50'000 : 1 << 30);
    const Resources resources{&budget, 3, nullptr};
    RowStore store(shape_of(values), resources.spill_settings());
    for (std::size_t first = 0; first < values.rows; first += 500) store.add({first}, values.slice(first, 500));
    store.seal();
    const Vector selected = select_values(PartitionView(store), places, resources);
    for (std::size_t i = 0; i < places.size(); ++i) {
      Scalar wanted = value_at(sorted, places[i]);
      if (!sorted.dtype.is_variable()) wanted.word = rank_of_word(sorted.dtype, wanted.word);
      ASSERT_EQ(value_at(selected, i), wanted) << seed;
    }
  }
}

}  // namespace
}  // namespace graphynx
