#include "operators/by_key/range_search.hpp"

#include <cmath>
#include <ranges>

namespace graphynx {
namespace {

constexpr i64 page_rows = 2048;

// For each target, finds the first mark that it is not past. Which side advances is hard to predict, so no step takes a
// branch. Each step then waits for the one before, so several lanes of targets take their steps in turn.
template <class IsPast>
void merge(std::size_t targets, std::size_t marks, i64 first_row, i64* __restrict rows, const IsPast is_past) {
  struct Lane {
    std::size_t target;
    std::size_t mark;
  };
  const auto step = [&](Lane& lane) {
    rows[lane.target] = first_row + static_cast<i64>(lane.mark);
    const std::size_t passes = in_register<std::size_t>(is_past(lane.target, lane.mark));
    lane = {lane.target + 1 - passes, lane.mark + passes};
  };
  const auto finish = [&](Lane lane, std::size_t end) {
    while (lane.target < end && lane.mark < marks) step(lane);
    std::fill(rows + lane.target, rows + end, first_row + static_cast<i64>(marks));
  };
  const auto start = [&](std::size_t target) {
    return Lane{target, *std::ranges::partition_point(std::views::iota(std::size_t{0}, marks),
                                                      [&](std::size_t mark) { return is_past(target, mark); })};
  };
  if (targets < 64) return finish({0, 0}, targets);
  const std::size_t third = targets / 3;
  Lane a = start(0);
  Lane b = start(third);
  Lane c = start(2 * third);
  for (;;) {
    const std::size_t safe_steps = std::min(
        {third - a.target, 2 * third - b.target, targets - c.target, marks - std::max({a.mark, b.mark, c.mark})});
    if (safe_steps == 0) break;
    for (std::size_t i = 0; i < safe_steps; ++i) {
      step(a);
      step(b);
      step(c);
    }
  }
  finish(a, third);
  finish(b, 2 * third);
  finish(c, targets);
}

template <class Work>
void with_comparison(bool skips_equal, const Work& work) {
  skips_equal ? work(std::less_equal()) : work(std::less());
}

}  // namespace

Buffer<u64> marks_of(const Vector& values, bool descending) {
  Buffer<u64> marks(values.rows);
  load_ranks(values, 0, values.rows, marks.data());
  for (u64& mark : descending ? marks.view() : std::span<u64>()) mark = ~mark;
  return marks;
}

SearchTargets::SearchTargets(const Vector& values, bool descending, u64 distance, bool is_end)
    : marks(marks_of(values, descending)), skips_equal(is_end) {
  if (distance == 0) return;
  if (values.dtype == DType::f64) {
    const f64 step = descending ? -gx_bits_f64(distance) : gx_bits_f64(distance);
    for (std::size_t row = 0; row < values.rows; ++row) {
      // A NaN is at no distance from a number, so it looks for its like.
      const f64 limit = values.values<f64>()[row] + step;
      if (!std::isnan(limit)) marks[row] = descending ? ~gx_float_rank(limit) : gx_float_rank(limit);
    }
    return;
  }
  // Targets beyond the range of a word stop at its ends, where this choice of comparison is still right.
  const i64 step = static_cast<i64>(distance) + (is_end ? 1 : 0);
  skips_equal = step > 0;
  const auto size = static_cast<u64>(skips_equal ? step - 1 : -step);
  if (skips_equal) {
    for (u64& mark : marks.view()) mark = std::min(mark, ~size) + size;
  } else {
    for (u64& mark : marks.view()) mark = std::max(mark, size) - size;
  }
}

void SearchTargets::find(RowRange some, std::span<const u64> sorted, i64 first_row, i64* rows) const {
  with_comparison(skips_equal, [&](auto is_below) {
    merge(some.count, sorted.size(), first_row, rows + some.first,
          [is_below, sorted, own = marks.data() + some.first](std::size_t target, std::size_t mark) {
            return is_below(sorted[mark], own[target]);
          });
  });
}

// Runs are often short, so one merge goes through them all. A target is past the marks of all earlier runs.
void SearchTargets::find_within_runs(std::span<const u64> sorted, const i64* ends, i64* rows) const {
  with_comparison(skips_equal, [&](auto is_below) {
    merge(sorted.size(), sorted.size(), 0, rows, [=, own = marks.data()](std::size_t target, std::size_t mark) {
      return ends[mark] < ends[target] + in_register<i64>(is_below(sorted[mark], own[target]));
    });
  });
}

RangeSearch::RangeSearch(RowSequence rows, const SortKey& key, const Workspace& workspace)
    : rows_(std::move(rows)), key_(key), end_(static_cast<i64>(rows_.rows())) {
  const auto is_valid = [&](i64 row) { return rows_.read(key.column, row, 1).is_valid(0); };
  if (end_ != 0 && !is_valid(key.nulls_first ? 0 : end_ - 1)) {
    (key.nulls_first ? first_ : end_) = *std::ranges::partition_point(
        std::views::iota(i64{0}, end_), [&](i64 row) { return is_valid(row) != key.nulls_first; });
  }
  last_marks_.resize((end_ - first_ + page_rows - 1) / page_rows);
  const RowSequence column = rows_.pick(key.column, 1);
  for_each_range(last_marks_.size(), 256, workspace.threads, [&](std::size_t first, std::size_t count) {
    std::vector<RowRange> lasts;
    lasts.reserve(count);
    for (std::size_t page = first; page < first + count; ++page)
      lasts.push_back({std::min<u64>(first_ + (page + 1) * page_rows, end_) - 1, 1});
    std::ranges::copy(marks_of(column.read(lasts).columns[0], key.descending).view(), &last_marks_[first]);
  });
}

void RangeSearch::find(const SearchTargets& targets, RowRange some, i64* rows) const {
  const u64* const marks = targets.marks.data();
  for (std::size_t at = some.first, end = some.first + some.count; at < end;) {
    const auto is_passed = [&](u64 mark) { return targets.is_past(mark, marks[at]); };
    const auto page = std::ranges::partition_point(last_marks_, is_passed);
    if (page == last_marks_.end()) return std::fill(rows + at, rows + end, end_);
    const std::size_t stop =
        std::partition_point(marks + at, marks + end, [&](u64 mark) { return !targets.is_past(*page, mark); }) - marks;
    const i64 first = first_ + (page - last_marks_.begin()) * page_rows;
    const Buffer<u64> sorted =
        marks_of(rows_.read(key_.column, first, std::min(page_rows, end_ - first)), key_.descending);
    const auto passed = std::ranges::partition_point(sorted.view(), is_passed) - sorted.view().begin();
    targets.find({at, stop - at}, sorted.view().subspan(passed), first + passed, rows);
    at = stop;
  }
}

RowRange valid_rows(const Vector& values, RowRange among, bool nulls_first) {
  if (values.valid == nullptr) return among;
  const auto nulls =
      static_cast<std::size_t>(std::ranges::count(std::span(values.valid + among.first, among.count), 0));
  return {among.first + (nulls_first ? nulls : 0), among.count - nulls};
}

}  // namespace graphynx
