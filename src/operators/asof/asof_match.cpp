#include "operators/asof/asof_match.hpp"

#include <numeric>

#include "operators/by_key/key_numbers.hpp"
#include "operators/by_key/range_search.hpp"
#include "operators/by_key/sorted_work.hpp"
#include "operators/sort/sorted_order.hpp"

namespace graphynx {
namespace {

// Sets the matches that are further off than the tolerance to -1. `found` has the time of each row's match.
template <class Row>
void drop_distant(const Join& join, const Vector& own, const Vector& found, std::span<Row> matches) {
  const u64* const earlier = (join.forward ? own : found).values<u64>();
  const u64* const later = (join.forward ? found : own).values<u64>();
  const u64 tolerance = *join.tolerance;
  const bool is_float = own.dtype == DType::f64;
  for (std::size_t row = 0; row < matches.size(); ++row) {
    const bool is_near = is_float ? gx_bits_f64(later[row]) <= gx_bits_f64(earlier[row]) + gx_bits_f64(tolerance)
                                  : later[row] - earlier[row] <= tolerance;
    matches[row] |= static_cast<Row>(is_near) - 1;
  }
}

// The rows of a side that have a time, in its order. For a forward join the order is reversed, which makes it a
// backward one.
struct Timeline {
  Timeline(const Vector& times, const u32* key_numbers, bool is_reversed) {
    const Chunk chunk{{times}, times.rows};
    const SortKey key{0};
    if (is_sorted(chunk, {&key, 1})) {
      rows.reserve(times.rows);
      std::iota(rows.data(), rows.data() + times.rows, 0);
    } else {
      rows = sorted_order(chunk, {&key, 1});
    }
    count = valid_rows(times, {0, times.rows}, false).count;
    const std::span<u32> timed = rows.view().first(count);
    if (is_reversed) std::ranges::reverse(timed);
    gather_ranks(times, timed, marks.reserve(count));
    for (u64& mark : is_reversed ? marks.view() : std::span<u64>()) mark = ~mark;
    std::ranges::transform(timed, keys.reserve(count), [&](u32 row) { return in_register(key_numbers[row]); });
  }

  std::size_t count;
  Buffer<u32> rows;
  Buffer<u64> marks;
  Buffer<u32> keys;
};

// Walks through both sides in time, and notes each key's latest right row. So the rows need no grouping by key. Which
// side is next is hard to predict, so each step does the work of both, and the right side's goes to a spare key when it
// is not due.
template <class IsDue>
void merge_timelines(const Timeline& left, const Timeline& right, std::size_t keys, u32* __restrict matches) {
  const Buffer<u32> of_key(keys + 1);
  u32* __restrict const latest = of_key.data();
  std::ranges::fill(of_key.view(), no_row);
  std::size_t at = 0;
  for (std::size_t other = 0; at < left.count && other < right.count;) {
    const std::size_t is_due = in_register<std::size_t>(IsDue()(right.marks[other], left.marks[at]));
    latest[keys ^ ((keys ^ right.keys[other]) & (0 - is_due))] = right.rows[other];
    matches[left.rows[at]] = latest[left.keys[at]];
    other += is_due;
    at += is_due ^ 1;
  }
  for (; at < left.count; ++at) matches[left.rows[at]] = latest[left.keys[at]];
}

// Both sides are sorted, and `times` is a run of the left one.
Chunk search_right_side(const Join& join, const Vector& times, const RowSequence& right, const RangeSearch& search) {
  const Buffer<i64> found(times.rows);
  const RowRange timed = valid_rows(times, {0, times.rows}, false);
  search.find(SearchTargets(times, false, 0, join.strict == join.forward), timed, found.data());
  const std::span<i64> matches = found.view().first(timed.count);
  if (join.forward) {
    std::ranges::replace(matches, search.end(), -1);
  } else {
    for (i64& row : matches) --row;
  }
  std::ranges::fill(found.view().subspan(timed.count), -1);
  if (join.tolerance) drop_distant(join, times, right.take(0, matches), matches);
  Chunk payload{{}, times.rows};
  for (std::size_t column = 1; column < right.columns(); ++column)
    payload.columns.push_back(right.take(column, found.view()));
  return payload;
}

}  // namespace

Chunk match_some_keys(const Join& join, const Chunk& left, const Chunk& right) {
  const std::size_t keys = left.columns.size() - 1;
  const Chunk both_keys[] = {left.pick(0, keys), right.pick(0, keys)};
  const KeyNumbers numbers(right.rows != 0 ? concatenate(both_keys) : both_keys[0]);
  const Buffer<u32> matches(left.rows);
  std::ranges::fill(matches.view(), no_row);
  (join.strict
       ? merge_timelines<std::less<>>
       : merge_timelines<std::less_equal<>>)(Timeline(left.columns[keys], numbers.of_row(), join.forward),
                                             Timeline(right.columns[keys], numbers.of_row() + left.rows, join.forward),
                                             numbers.count, matches.data());
  if (join.tolerance)
    drop_distant(join, left.columns[keys], take_or_null(right.columns[keys], matches.view()), matches.view());
  Chunk payload{{}, left.rows};
  for (const Vector& column : std::span(right.columns).subspan(keys + 1))
    payload.columns.push_back(take_or_null(column, matches.view()));
  return payload;
}

void match_one_key(const Join& join, const RowSequence& left, const RowSequence& right, std::size_t payload_bytes,
                   const Workspace& workspace, const Emit& emit) {
  const SortKey time{0};
  const RowSequence sorted_right = sorted_rows(right, {&time, 1}, workspace);
  const RangeSearch search(sorted_right, time, workspace);
  const auto match = [&](const RowSequence& sorted_left, const Emit& give) {
    const std::vector<RowRange> runs = workspace.runs_of(sorted_left, payload_bytes + 3 * sizeof(u64));
    workspace.for_each(runs.size(), [&](std::size_t run) {
      const auto [first, count] = runs[run];
      give(first, search_right_side(join, sorted_left.read(0, first, count), sorted_right, search));
    });
  };
  work_in_order(left, {&time, 1}, {right.shape().pick(1, right.columns() - 1), payload_bytes, match}, workspace, emit);
}

}  // namespace graphynx
