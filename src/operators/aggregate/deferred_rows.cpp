#include "operators/aggregate/deferred_rows.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/threads.hpp"
#include "columns/tables.hpp"
#include "operators/aggregate/group_results.hpp"

namespace graphynx {
namespace {

constexpr std::size_t range_rows = 32'768;

u64 sequence_of(u64 position) { return position >> 32; }

// Of different positions. They are usually so dense that counting the bits before each gives its place.
std::vector<u32> order_of(std::span<const u64> positions) {
  std::vector<u32> order(positions.size());
  u64 first = ~u64{0};
  u64 last = 0;
  u64 rows = 0;
  for (const u64 position : positions) {
    first = std::min(first, sequence_of(position));
    last = std::max(last, sequence_of(position));
    rows = std::max<u64>(rows, static_cast<u32>(position) + u64{1});
  }
  if (positions.empty() || (last - first + 1) * rows > 64 * positions.size()) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](u32 row) { return positions[row]; });
    return order;
  }
  const auto bit_of = [&](u64 position) { return (sequence_of(position) - first) * rows + static_cast<u32>(position); };
  std::vector<u64> bits((last - first + 1) * rows / 64 + 1);
  for (const u64 position : positions) bits[bit_of(position) / 64] |= u64{1} << bit_of(position) % 64;
  std::vector<u32> before(bits.size());
  std::transform_exclusive_scan(bits.begin(), bits.end(), before.begin(), 0U, std::plus(),
                                [](u64 word) { return static_cast<u32>(std::popcount(word)); });
  for (u32 row = 0; row < positions.size(); ++row) {
    const u64 bit = bit_of(positions[row]);
    order[before[bit / 64] + std::popcount(bits[bit / 64] & ((u64{1} << bit % 64) - 1))] = row;
  }
  return order;
}

// One thread's finished rows, apart by the range of batches in which they first appeared. Each table's last column is
// their position.
class Ranges {
 public:
  // `range_of` is by sequence.
  explicit Ranges(std::span<const u32> range_of) : range_of_(range_of), tables_(range_of.back() + 1) {}

  void add(const KeyIndex& groups, std::size_t partitions_to_come,
           const std::function<Table(std::span<const FinishedGroup>)>& tabulate) {
    const std::size_t count = groups.entry_count() - 1;
    const auto range_at = [&](u32 entry) {
      return range_of_[std::min<u64>(sequence_of(~*groups.own_words(entry)), range_of_.size() - 1)];
    };
    std::vector<std::size_t> ends(tables_.size());
    for (u32 entry = 1; entry <= count; ++entry) ++ends[range_at(entry)];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    finished_.resize(count);
    positions_.resize(count);
    for (u32 entry = 1; entry <= count; ++entry) {
      const std::size_t place = ends[range_at(entry)]++;
      finished_[place] = {groups.entry(entry), groups.bytes().data()};
      positions_[place] = ~*groups.own_words(entry);
    }
    Table rows = tabulate(finished_);
    rows.columns.push_back(Column::of(positions_));
    for (std::size_t range = 0, first = 0; range < tables_.size(); first = ends[range++]) {
      Table& table = tables_[range];
      if (table.columns.empty()) table = with_room(rows, partitions_to_come * (count / tables_.size() + 1) * 3 / 2);
      for (std::size_t i = 0; i < rows.columns.size(); ++i)
        append_rows(table.columns[i], rows.columns[i], first, ends[range] - first);
      table.rows += ends[range] - first;
    }
  }

  Table take(std::size_t range) { return std::move(tables_[range]); }

 private:
  static Table with_room(const Table& like, std::size_t rows) {
    Table table;
    for (const Column& each : like.columns) {
      Column& column = table.columns.emplace_back(each.dtype);
      column.valid.reserve(rows);
      column.data.reserve(rows * (each.data.size() / std::max<std::size_t>(like.rows, 1)));
      column.offsets.reserve(each.dtype.is_variable() ? rows + 1 : 0);
    }
    return table;
  }

  std::span<const u32> range_of_;
  std::vector<Table> tables_;
  std::vector<FinishedGroup> finished_;
  std::vector<u64> positions_;
};

void overwrite(Column& to, const Column& from, std::span<const u32> rows) {
  if (from.dtype.size() != sizeof(u64) || from.dtype.is_variable()) return void(to = take_rows(from, rows));
  const u64* const in = from.data_as<u64>().data();
  std::ranges::transform(rows, to.data_as<u64>().begin(), [in](u32 row) { return in[row]; });
  if (std::memchr(from.valid.data(), 0, from.size()) == nullptr) return;
  std::ranges::transform(rows, to.valid.begin(), [valid = from.valid.data()](u32 row) { return valid[row]; });
}

// Sorts the rows of one range across its pieces, and drops their positions. The pieces keep their memory, since fresh
// pages would cost more than all the rest.
void put_in_order(std::span<Table> pieces, Table& scratch) {
  const Table& like = *std::ranges::max_element(pieces, {}, &Table::rows);
  if (like.rows == 0) return;
  if (scratch.columns.empty()) scratch = slice_of(like, 0, 0);
  scratch.rows = 0;
  for (Column& column : scratch.columns) column.resize(0);
  for (const Table& piece : pieces) {
    if (piece.rows != 0) append_rows(scratch, piece);
  }
  const std::vector<u32> order = order_of(scratch.columns.back().data_as<u64>());
  std::size_t first = 0;
  for (Table& piece : pieces) {
    if (piece.rows == 0) continue;
    piece.columns.pop_back();
    for (std::size_t i = 0; i < piece.columns.size(); ++i)
      overwrite(piece.columns[i], scratch.columns[i], std::span(order).subspan(first, piece.rows));
    first += piece.rows;
  }
}

// Cuts the batches into ranges with about as many new groups each, to judge by one partition.
std::vector<u32> ranges_from(const KeyIndex& sample) {
  std::vector<u32> range_of(1);
  for (u32 entry = 1; entry < sample.entry_count(); ++entry) {
    const u64 sequence = sequence_of(~*sample.own_words(entry));
    range_of.resize(std::max<std::size_t>(range_of.size(), sequence + 1));
    ++range_of[sequence];
  }
  std::size_t in_range = 0;
  for (u32 range = 0; u32& entry : range_of) {
    if (in_range * DeferredRows::partitions >= range_rows) {
      in_range = 0;
      ++range;
    }
    in_range += std::exchange(entry, range);
  }
  return range_of;
}

}  // namespace

void PartitionedGroups::add(const DeferredRows& rows, std::size_t likely_groups) {
  // Threads tend to come at the same time, and so start far apart.
  const std::size_t start = 633 * calls_++;
  for (std::size_t step = 0; step < tables_.size(); ++step) {
    const std::size_t partition = (start + step) % tables_.size();
    auto& [mutex, groups] = tables_[partition];
    const std::scoped_lock lock(mutex);
    const std::size_t before = groups ? groups->held_bytes() : 0;
    if (!groups) groups.emplace(layout_.shape, layout_.own_words).reserve(likely_groups);
    rows.add_to(*groups, partition);
    bytes_ += groups->held_bytes() - before;
  }
}

std::optional<KeyIndex> PartitionedGroups::take(std::size_t partition) {
  const std::scoped_lock lock(tables_[partition].mutex);
  std::optional<KeyIndex> groups = std::exchange(tables_[partition].groups, std::nullopt);
  if (groups) bytes_ -= groups->held_bytes();
  return groups;
}

std::vector<Table> tabulate_by_partition(const Stage& stage, std::size_t output, const GroupLayout& layout,
                                         std::span<const KeyIndex* const> finished, PartitionedGroups* partitioned,
                                         std::span<const std::unique_ptr<DeferredRows>> deferred, unsigned threads) {
  constexpr std::size_t partitions = DeferredRows::partitions;
  const auto hash_of = [&](const u64* entry) { return KeyIndex::hash_of(entry, layout.shape.words); };
  std::vector entries_of(finished.size(), std::vector<std::vector<u32>>(partitions));
  for_each_index(finished.size(), threads, [&](std::size_t i) {
    for (u32 entry = 1; entry < finished[i]->entry_count(); ++entry)
      entries_of[i][DeferredRows::partition_of(hash_of(finished[i]->entry(entry)))].push_back(entry);
  });
  const auto gather = [&](KeyIndex& groups, std::size_t partition) {
    if (std::optional<KeyIndex> begun = partitioned != nullptr ? partitioned->take(partition) : std::nullopt) {
      groups = std::move(*begun);
    } else {
      groups.clear();
    }
    for (std::size_t i = 0; i < finished.size(); ++i) {
      for (const u32 entry : entries_of[i][partition]) __builtin_prefetch(finished[i]->entry(entry));
      for (const u32 entry : entries_of[i][partition])
        merge_group(groups, layout, hash_of(finished[i]->entry(entry)), finished[i]->entry(entry),
                    finished[i]->bytes().data());
    }
    for (const auto& rows : deferred) rows->add_to(groups, partition);
  };

  KeyIndex sample(layout.shape, layout.own_words);
  gather(sample, 0);
  const std::vector<u32> range_of = ranges_from(sample);
  std::vector<Ranges> ranges(threads, Ranges(range_of));
  std::vector<std::atomic<std::size_t>> done_in_section(partitions / DeferredRows::section_size);
  std::atomic<std::size_t> next = 0;
  on_threads(threads, [&](unsigned thread) {
    KeyIndex groups(layout.shape, layout.own_words);
    for (std::size_t partition = next++; partition < partitions; partition = next++) {
      if (partition == 0) {
        std::swap(groups, sample);
      } else {
        gather(groups, partition);
      }
      const std::size_t section = partition / DeferredRows::section_size;
      if (++done_in_section[section] == DeferredRows::section_size) {
        for (const auto& rows : deferred) rows->release(section);
      }
      ranges[thread].add(groups, partitions / threads, [&](std::span<const FinishedGroup> some) {
        return tabulate_groups(stage, output, layout, some);
      });
    }
  });

  std::vector<Table> parts;
  for (std::size_t range = 0; range <= range_of.back(); ++range) {
    for (Ranges& own : ranges) parts.push_back(own.take(range));
  }
  next = 0;
  on_threads(threads, [&](unsigned /*thread*/) {
    Table scratch;
    for (std::size_t range = next++; range <= range_of.back(); range = next++)
      put_in_order(std::span(parts).subspan(range * threads, threads), scratch);
  });
  std::erase_if(parts, [](const Table& part) { return part.rows == 0; });
  return parts;
}

}  // namespace graphynx
