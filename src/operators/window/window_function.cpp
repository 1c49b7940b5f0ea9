#include "operators/window/window_function.hpp"

#include <algorithm>
#include <cmath>

namespace graphynx {

using BoundKind = Frame::Bound::Kind;
using Exclusion = FrameSyntax::Exclusion;

WindowFunction::WindowFunction(const Window& window, const Window::Function& function, std::size_t value,
                               const DType& result_type)
    : results(result_type),
      window_(window),
      function_(function),
      value_(value),
      aggregate_(is_ranking(function.reduction) ? nullptr : make_sliding(function)) {}

void WindowFunction::start_partition(i64 start) {
  partition_ = peers_end_ = start;
  frame_ = held_[0] = held_[1] = {start, start};
  dense_rank_ = 0;
  if (aggregate_) aggregate_->clear();
}

i64 WindowFunction::first_needed() const {
  if (!aggregate_) return row_;
  const Frame& frame = function_.frame;
  return std::min({row_, held_[0].end, frame_.end, frame.start.kind == BoundKind::unbounded ? row_ : frame_.first,
                   frame.exclusion == Exclusion::none ? row_ : held_[1].end,
                   frame.exclusion == Exclusion::group ? peers_end_ : row_});
}

// A null or a NaN is at no distance from a number, so its frame ends where its peers do.
bool WindowFunction::is_before(i64 other, const Frame::Bound& bound, bool is_end, const PartitionView& view) const {
  const auto by_peers = [&] { return view.first_peer(other) < view.first_peer(row_) + (is_end ? 1 : 0); };
  if (bound.kind == BoundKind::peers) return by_peers();
  const Column& key = view.table.columns[window_.keys.size() - 1];
  const auto own = static_cast<std::size_t>(row_ - view.base);
  const auto theirs = static_cast<std::size_t>(other - view.base);
  if (key.valid[own] == 0 || key.valid[theirs] == 0) return by_peers();
  const int sign = window_.keys.back().descending ? -1 : 1;
  if (key.dtype == DType::f64) {
    const f64 limit = sign * key.data_as<f64>()[own] + float_of_word(DType::f64, bound.distance);
    const f64 value = sign * key.data_as<f64>()[theirs];
    return std::isunordered(value, limit) ? by_peers() : (is_end ? value <= limit : value < limit);
  }
  const auto whole = [&](std::size_t row) {
    return key.dtype == DType::u64 ? i128{key.data_as<u64>()[row]} : i128{key.data_as<i64>()[row]};
  };
  return sign * (whole(theirs) - whole(own)) < i128{static_cast<i64>(bound.distance)} + (is_end ? 1 : 0);
}

bool WindowFunction::locate(const Frame::Bound& bound, bool is_end, const PartitionView& view, i64& cursor) const {
  if (bound.kind == BoundKind::unbounded) {
    cursor = is_end ? view.end : view.start;
    return !is_end || view.is_whole;
  }
  if (bound.kind == BoundKind::rows) {
    const i64 wanted = row_ + static_cast<i64>(bound.distance) + (is_end ? 1 : 0);
    cursor = std::clamp(wanted, view.start, view.end);
    return wanted <= view.end || view.is_whole;
  }
  while (cursor < view.end && is_before(cursor, bound, is_end, view)) ++cursor;
  return cursor < view.end || view.is_whole;
}

void WindowFunction::move(std::size_t side, Range to, const PartitionView& view) {
  Range& held = held_.at(side);
  for (; held.first < std::min(to.first, held.end); ++held.first) aggregate_->pop(side);
  held = {to.first, std::max(held.end, to.first)};
  for (; held.end < to.end; ++held.end) aggregate_->push(side, view.table.columns[value_], held.end - view.base);
}

bool WindowFunction::add_aggregate(const PartitionView& view) {
  const auto& [start, end, exclusion] = function_.frame;
  if (!locate(start, false, view, frame_.first) || !locate(end, true, view, frame_.end)) return false;
  if (exclusion == Exclusion::group && !locate({BoundKind::peers}, true, view, peers_end_)) return false;
  if (exclusion == Exclusion::none) {
    move(0, frame_, view);
  } else {
    const Range hole = exclusion == Exclusion::group ? Range{view.first_peer(row_), peers_end_} : Range{row_, row_ + 1};
    move(0, {frame_.first, std::min(frame_.end, hole.first)}, view);
    move(1, {std::max(frame_.first, hole.end), frame_.end}, view);
  }
  append_value(results, aggregate_->result());
  return true;
}

void WindowFunction::add_rank(const PartitionView& view) {
  dense_rank_ += view.first_peer(row_) == row_ ? 1 : 0;
  const i64 place = function_.reduction == Reduction::rank ? view.first_peer(row_) : row_;
  append_value(
      results,
      Scalar{function_.reduction == Reduction::dense_rank ? dense_rank_ : static_cast<u64>(place - view.start + 1)});
}

void WindowFunction::advance(const PartitionView& view) {
  if (view.start != partition_) start_partition(view.start);
  for (; row_ < view.end; ++row_) {
    if (!aggregate_) {
      add_rank(view);
    } else if (!add_aggregate(view)) {
      return;
    }
  }
}

}  // namespace graphynx
