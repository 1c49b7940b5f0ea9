#include "backends/cpu/sorter.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/portable.hpp"
#include "core/tables.hpp"
#include "core/threads.hpp"

namespace graphynx::cpu {
namespace {

// A key as words that compare in the order wanted. Equal words may still differ in null or in long text.
struct RankedKey {
  const Column* column;
  bool descending;
  bool nulls_first;
  std::vector<u64> ranks;

  RankedKey(const Column& values, const Sort::Key& key)
      : column(&values), descending(key.descending), nulls_first(key.nulls_first), ranks(values.size()) {
    const bool is_text = values.dtype == DType::text;
    if (!is_text) load_words(values, 0, 1, ranks.size(), ranks.data());
    for (std::size_t row = 0; row < ranks.size(); ++row) {
      const GxText text = is_text ? as_text(values.text(row)) : GxText{};
      const u64 rank = is_text ? __builtin_bswap64(gx_load_bytes(text.p, std::min(text.n, 8U)))
                               : rank_of_word(values.dtype, ranks[row]);
      const bool is_valid = values.valid[row] != 0;
      ranks[row] = (is_valid ? rank : 0) ^ ((is_valid ? descending : !nulls_first) ? ~u64{0} : 0);
    }
  }

  std::strong_ordering compare(u32 a, u32 b) const {
    if (ranks[a] != ranks[b]) return ranks[a] <=> ranks[b];
    const u8 valid_a = column->valid[a];
    const u8 valid_b = column->valid[b];
    if (valid_a != valid_b) return nulls_first ? valid_a <=> valid_b : valid_b <=> valid_a;
    if (valid_a == 0 || column->dtype != DType::text) return std::strong_ordering::equal;
    return descending ? column->text(b) <=> column->text(a) : column->text(a) <=> column->text(b);
  }
};

std::vector<u32> sorted_order(const std::vector<RankedKey>& keys, std::size_t rows, unsigned threads) {
  struct Entry {
    u64 rank;
    u32 row;
  };
  const auto comes_before = [&](const Entry& a, const Entry& b) {
    if (a.rank != b.rank) return a.rank < b.rank;
    for (const RankedKey& key : keys) {
      if (const std::strong_ordering order = key.compare(a.row, b.row); std::is_neq(order)) return std::is_lt(order);
    }
    return a.row < b.row;
  };
  std::vector<Entry> entries(rows);
  for (u32 row = 0; row < rows; ++row) entries[row] = {keys[0].ranks[row], row};

  const auto parts = static_cast<unsigned>(std::min<std::size_t>(threads, 1 + rows / 20'000));
  const auto bound = [&](std::size_t part) {
    return entries.begin() + static_cast<std::ptrdiff_t>(rows * std::min<std::size_t>(part, parts) / parts);
  };
  on_threads(parts, [&](unsigned part) { std::sort(bound(part), bound(part + 1), comes_before); });
  for (unsigned width = 1; width < parts; width *= 2) {
    on_threads((parts + 2 * width - 1) / (2 * width), [&](unsigned pair) {
      const std::size_t first = std::size_t{2} * width * pair;
      std::inplace_merge(bound(first), bound(first + width), bound(first + width + width), comes_before);
    });
  }
  std::vector<u32> order(rows);
  std::ranges::transform(entries, order.begin(), &Entry::row);
  return order;
}

}  // namespace

void Sorter::add(u64 sequence, Table rows) {
  const std::scoped_lock lock(mutex_);
  batches_.emplace(sequence, std::move(rows));
}

Table Sorter::finish(const Stage& stage, std::size_t output, unsigned threads) {
  const auto& [id, columns] = stage.outputs[output];
  Table table = stage.empty_table(columns);
  for (; !batches_.empty(); batches_.erase(batches_.begin())) append_rows(table, batches_.begin()->second);
  if (table.rows >> 32 != 0) throw DataError(stage.node(id).label.describe() + ": cannot sort more than 2^32 rows");
  std::vector<RankedKey> keys;
  for (const Sort::Key& key : stage.node(id).as<Sort>()->keys) {
    keys.emplace_back(table.columns[std::ranges::find(columns, key.column->column) - columns.begin()], key);
  }
  return take_rows(table, sorted_order(keys, table.rows, threads));
}

}  // namespace graphynx::cpu
