#include "operators/sort/row_order.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

#include "base/large_vector.hpp"
#include "base/portable.hpp"
#include "base/threads.hpp"
#include "columns/words.hpp"

// Keys are cut down to the bits in which the rows differ, and as many as fit are packed above each row's number. Those
// integers are sorted, and rows that tie in them go on to the keys that are left.
namespace graphynx {
namespace {

constexpr unsigned row_bits = 32;
constexpr unsigned key_bits = 128 - row_bits;
constexpr unsigned length_bits = 4;
constexpr std::size_t few_rows = 8;
constexpr std::size_t rows_for_a_thread = 30'000;

u32 row_of(u128 entry) { return static_cast<u32>(entry); }

u64 rank_at(const Column& column, std::size_t row) {
  const DType::Id id = column.dtype.id();
  if (id == DType::i64 || id == DType::timestamp || id == DType::time || id == DType::decimal)
    return column.data_as<u64>()[row] ^ GX_SIGN_BIT;
  if (id == DType::u64) return column.data_as<u64>()[row];
  return id == DType::f64 ? gx_float_rank(column.data_as<f64>()[row])
                          : rank_of_word(column.dtype, load_word(column, row));
}

void sort_entries(std::span<u128> entries, unsigned threads) {
  auto* keys = reinterpret_cast<hwy::uint128_t*>(entries.data());
  if (threads == 1 || entries.size() < 2 * rows_for_a_thread)
    return hwy::VQSort(keys, entries.size(), hwy::SortAscending());
  const std::size_t split = entries.size() / threads * (threads / 2);
  hwy::VQSelect(keys, entries.size(), split, hwy::SortAscending());
  on_threads(2, [&](unsigned side) {
    side == 0 ? sort_entries(entries.first(split), threads / 2)
              : sort_entries(entries.subspan(split), threads - threads / 2);
  });
}

// How far the keys have been used.
struct Progress {
  std::size_t key = 0;
  std::size_t text_offset = 0;
};

class Packer {
 public:
  Packer(const Table& table, std::span<const SortKey> keys, std::span<u128> entries)
      : table_(table), keys_(keys), entries_(entries) {}

  Progress pack(Progress at) && {
    for (u128& entry : entries_) entry = row_of(entry);
    for (; at.key < keys_.size(); at = {at.key + 1}) {
      const SortKey& key = keys_[at.key];
      const Column& column = table_.columns[key.column];
      const bool has_nulls =
          std::ranges::any_of(entries_, [&](u128 entry) { return column.valid[row_of(entry)] == 0; });
      if (has_nulls && room_ == 0) break;
      if (has_nulls) put(1, key.nulls_first, [&](u32 row) { return column.valid[row] ^ 1; });
      if (!(column.dtype.is_variable() ? put_text(column, key.descending, at.text_offset)
                                       : put_ranks(column, key.descending)))
        break;
    }
    return at;
  }

 private:
  template <class ValueOf>
  void put(unsigned bits, bool is_reversed, const ValueOf& value_of) {
    if (bits == 0) return;
    room_ -= bits;
    const u128 flip = is_reversed ? (u128{1} << bits) - 1 : 0;
    const unsigned shift = row_bits + room_;
    for (u128& entry : entries_) entry |= (value_of(row_of(entry)) ^ flip) << shift;
  }

  // Both say whether the whole key has gone in.
  bool put_ranks(const Column& column, bool descending) {
    u64 least = ~u64{0};
    u64 greatest = 0;
    for (const u128 entry : entries_) {
      if (column.valid[row_of(entry)] == 0) continue;
      const u64 rank = rank_at(column, row_of(entry));
      least = std::min(least, rank);
      greatest = std::max(greatest, rank);
    }
    const unsigned bits = std::bit_width(greatest - std::min(least, greatest));
    const unsigned cut = bits - std::min(bits, room_);
    if (cut == bits) return bits == 0;
    put(bits - cut, descending,
        [&](u32 row) { return column.valid[row] != 0 ? (rank_at(column, row) - least) >> cut : 0; });
    return cut == 0;
  }

  bool put_text(const Column& column, bool descending, std::size_t& offset) {
    const auto rest_of = [&](u32 row) {
      const std::string_view text = column.valid[row] != 0 ? column.text(row) : "";
      return text.substr(std::min(offset, text.size()));
    };
    std::size_t longest = 0;
    for (const u128 entry : entries_) longest = std::max(longest, rest_of(row_of(entry)).size());
    if (longest == 0 || room_ < 8 + length_bits) return longest == 0;
    const auto bytes = static_cast<u32>(std::min<std::size_t>(longest, (room_ - length_bits) / 8));
    put(8 * bytes + length_bits, descending, [&](u32 row) {
      const GxText text = as_text(rest_of(row));
      const u32 size = std::min(text.n, bytes);
      const u64 second = size > 8 ? gx_load_bytes(text.p + 8, size - 8) : 0;
      const u128 both =
          u128{__builtin_bswap64(gx_load_bytes(text.p, std::min(size, 8U)))} << 64 | __builtin_bswap64(second);
      return both >> (128 - 8 * bytes) << length_bits | std::min(text.n, bytes + 1);
    });
    offset += bytes;
    return bytes == longest;
  }

  const Table& table_;
  std::span<const SortKey> keys_;
  std::span<u128> entries_;
  unsigned room_ = key_bits;
};

template <class Visit>
void for_each_tie(std::span<u128> entries, const Visit& visit) {
  for (std::size_t first = 0, end = 1; first < entries.size(); first = end++) {
    while (end < entries.size() && (entries[end] ^ entries[first]) >> row_bits == 0) ++end;
    if (end - first > 1) visit(entries.subspan(first, end - first));
  }
}

void break_ties(const Table& table, std::span<const SortKey> keys, std::span<u128> ties, Progress progress) {
  for (std::vector<std::pair<std::span<u128>, Progress>> open{{ties, progress}}; !open.empty();) {
    const auto [entries, from] = open.back();
    open.pop_back();
    if (entries.size() <= few_rows) {
      std::ranges::sort(entries, [&, rest = keys.subspan(from.key)](u128 a, u128 b) {
        const std::weak_ordering order = compare_rows(rest, table, row_of(a), table, row_of(b));
        return std::is_neq(order) ? std::is_lt(order) : a < b;
      });
      continue;
    }
    const Progress next = Packer(table, keys, entries).pack(from);
    sort_entries(entries, 1);
    if (next.key < keys.size()) for_each_tie(entries, [&](std::span<u128> tied) { open.emplace_back(tied, next); });
  }
}

}  // namespace

std::weak_ordering compare_rows(std::span<const SortKey> keys, const Table& a, std::size_t a_row, const Table& b,
                                std::size_t b_row) {
  for (const SortKey& key : keys) {
    const Column& left = a.columns[key.column];
    const Column& right = b.columns[key.column];
    const u8 is_valid = left.valid[a_row];
    if (is_valid != right.valid[b_row])
      return (is_valid != 0) == key.nulls_first ? std::weak_ordering::greater : std::weak_ordering::less;
    if (is_valid == 0) continue;
    const std::weak_ordering order = left.dtype.is_variable() ? left.text(a_row) <=> right.text(b_row)
                                                              : rank_at(left, a_row) <=> rank_at(right, b_row);
    if (std::is_neq(order)) return key.descending ? 0 <=> order : order;
  }
  return std::weak_ordering::equivalent;
}

std::vector<u32> sorted_order(const Table& table, std::span<const SortKey> keys, unsigned threads,
                              const KeySorter& on_device) {
  if (table.rows == 0) return {};
  LargeVector<u128> memory(table.rows);
  const std::span<u128> entries(memory.data(), table.rows);
  std::iota(entries.begin(), entries.end(), 0);
  const Progress progress = Packer(table, keys, entries).pack({});
  on_device ? on_device({reinterpret_cast<u64*>(entries.data()), 2 * entries.size()}) : sort_entries(entries, threads);

  if (progress.key < keys.size()) {
    std::vector<std::size_t> cuts{0};
    for (std::size_t at = 0; at < entries.size(); cuts.push_back(at)) {
      at = std::min(at + rows_for_a_thread, entries.size());
      while (at < entries.size() && (entries[at] ^ entries[at - 1]) >> row_bits == 0) ++at;
    }
    for_each_index(cuts.size() - 1, threads, [&](std::size_t part) {
      for_each_tie(entries.subspan(cuts[part], cuts[part + 1] - cuts[part]),
                   [&](std::span<u128> ties) { break_ties(table, keys, ties, progress); });
    });
  }
  std::vector<u32> order(table.rows);
  std::ranges::transform(entries, order.begin(), row_of);
  return order;
}

}  // namespace graphynx
