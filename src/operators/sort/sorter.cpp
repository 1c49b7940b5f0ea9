#include "operators/sort/sorter.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/threads.hpp"
#include "columns/tables.hpp"

namespace graphynx {
namespace {

// Its packed key, and its place in the order.
constexpr std::size_t sorting_bytes_per_row = 20;
constexpr std::size_t most_rows_in_run = std::size_t{1} << 31;
// A device needs room for its keys twice.
constexpr std::size_t most_rows_on_device = std::size_t{1} << 26;

std::size_t rows_in(std::size_t bytes, const Table& table) {
  return bytes / (size_in_bytes(table) / std::max<std::size_t>(table.rows, 1) + 1) + 1;
}

}  // namespace

void Sorter::hold(Table rows) {
  held_rows_ += rows.rows;
  held_bytes_ += size_in_bytes(rows) + sorting_bytes_per_row * rows.rows;
  held_.push_back(std::move(rows));
}

void Sorter::add(Table rows) {
  if (threshold_) {
    std::vector<u32> better;
    for (u32 row = 0; row < rows.rows; ++row) {
      if (std::is_lt(compare_rows(keys_, rows, row, *threshold_, 0))) better.push_back(row);
    }
    rows = take_rows(rows, better);
  }
  if (rows.rows == 0 || wanted_ == 0) return;
  hold(std::move(rows));
  if (held_rows_ > 4096 && (held_rows_ - 4096) / 2 > wanted_) keep_best();
  if (held_bytes_ > resources_.memory_bytes ||
      held_rows_ > (resources_.on_device ? most_rows_on_device : most_rows_in_run))
    spill();
}

Sorter::Sorted Sorter::sort_held() {
  resources_.check_stop();
  Sorted sorted{concatenated(std::exchange(held_, {})), {}};
  sorted.order = sorted_order(sorted.table, keys_, resources_.threads, resources_.on_device);
  sorted.order.resize(std::min<u64>(sorted.order.size(), wanted_));
  held_rows_ = held_bytes_ = 0;
  return sorted;
}

void Sorter::keep_best() {
  const Sorted sorted = sort_held();
  hold(take_rows(sorted.table, sorted.order));
  threshold_ = slice_of(held_[0], held_rows_ - 1, 1);
}

// The merge holds a part of each run, so a few hundred runs fit.
void Sorter::spill() {
  const Sorted sorted = sort_held();
  const std::size_t part_rows =
      rows_in(std::clamp<std::size_t>(resources_.memory_bytes / 256, 4096, std::size_t{1} << 20), sorted.table);
  runs_.push_back({store_.size(), 0});
  for (std::span<const u32> rest = sorted.order; !rest.empty();) {
    std::vector<std::span<const u32>> places;
    for (; !rest.empty() && places.size() < std::size_t{8} * resources_.threads;
         rest = rest.subspan(places.back().size()))
      places.push_back(rest.first(std::min(part_rows, rest.size())));
    std::vector<Table> parts(places.size());
    for_each_index(parts.size(), resources_.threads,
                   [&](std::size_t i) { parts[i] = take_rows(sorted.table, places[i]); });
    for (Table& part : parts) store_.add(std::move(part));
  }
  runs_.back().end_part = store_.size();
}

PendingTable Sorter::next() {
  resources_.check_stop();
  if (store_.size() == 0) return next_in_memory();
  if (!held_.empty()) spill();
  return next_merged();
}

PendingTable Sorter::next_in_memory() {
  if (!sorted_) sorted_ = sort_held();
  const std::size_t rows = std::min(rows_in(resources_.batch_bytes, sorted_->table), sorted_->order.size() - given_);
  if (rows == 0) return {};
  given_ += rows;
  return [this, places = std::span(sorted_->order).subspan(given_ - rows, rows)] {
    return take_rows(sorted_->table, places);
  };
}

// All the rows up to the least of the last rows of the heads. Among equal rows, those of earlier runs come first.
void Sorter::take_least(std::vector<Stretch>& stretches) {
  for (Run& run : runs_) {
    if (!run.head) run.head = store_.get(run.next_part++);
  }
  const auto least = std::ranges::min_element(runs_, [&](const Run& a, const Run& b) {
    return std::is_lt(compare_rows(keys_, *a.head, a.head->rows - 1, *b.head, b.head->rows - 1));
  });
  const std::shared_ptr<const Table> bound = least->head;
  for (Run& run : runs_) {
    const auto rows = std::views::iota(run.used, run.head->rows);
    const auto end = std::ranges::partition_point(rows, [&](std::size_t row) {
      const std::weak_ordering order = compare_rows(keys_, *run.head, row, *bound, bound->rows - 1);
      return &run <= &*least ? std::is_lteq(order) : std::is_lt(order);
    });
    const auto count = static_cast<std::size_t>(end - rows.begin());
    if (count != 0) stretches.push_back({run.head, run.used, count});
    run.used += count;
  }
  *least = {least->next_part, least->end_part};
  if (least->next_part == least->end_part) runs_.erase(least);
}

// Choosing the rows is the only serial work. The thread that takes them sorts them.
PendingTable Sorter::next_merged() {
  std::vector<Stretch> stretches;
  std::size_t rows = 0;
  while (!runs_.empty() && wanted_ != 0 && (rows == 0 || rows < rows_in(resources_.batch_bytes, *stretches[0].table))) {
    const std::size_t known = stretches.size();
    take_least(stretches);
    for (const Stretch& stretch : std::span(stretches).subspan(known)) rows += stretch.rows;
  }
  if (rows == 0) return {};
  const std::size_t kept = std::min<u64>(rows, wanted_);
  wanted_ -= kept;
  return [this, stretches = std::move(stretches), rows, kept] {
    Table all = slice_of(*stretches[0].table, 0, 0);
    all.rows = rows;
    for (std::size_t i = 0; i < all.columns.size(); ++i) {
      for (const Stretch& stretch : stretches)
        append_rows(all.columns[i], stretch.table->columns[i], stretch.first, stretch.rows);
    }
    const std::vector<u32> order = sorted_order(all, keys_, 1);
    return take_rows(all, std::span(order).first(kept));
  };
}

void SortedRows::refill() {
  const PendingTable pending = sorter_.next();
  table = pending ? std::make_shared<Table>(pending()) : nullptr;
  row = 0;
}

}  // namespace graphynx
