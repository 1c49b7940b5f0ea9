#include "operators/order_restorer.hpp"

#include <algorithm>

#include "columns/tables.hpp"

namespace graphynx {

Column OrderRestorer::keep(Table rows) {
  Column numbers = numbered_from(rows_.rows(), rows.rows);
  rows_.add(std::move(rows));
  return numbers;
}

PendingTable OrderRestorer::next() {
  if (!sorted_ || used_ == sorted_->rows) {
    const PendingTable pending = results_.next();
    if (!pending) return {};
    sorted_ = std::make_shared<Table>(pending());
    used_ = 0;
  }
  std::span<const u64> numbers = sorted_->columns[0].data_as<u64>().subspan(used_);
  for (; numbers[0] >= end_; end_ += part_->rows) part_ = std::make_shared<Table>(rows_.take(next_part_++));
  numbers = numbers.first(std::ranges::lower_bound(numbers, end_) - numbers.begin());
  used_ += numbers.size();
  return [part = part_, sorted = sorted_, numbers, first = used_ - numbers.size(), start = end_ - part_->rows] {
    std::vector<u32> places(numbers.size());
    std::ranges::transform(numbers, places.begin(), [&](u64 number) { return static_cast<u32>(number - start); });
    Table table = take_rows(*part, places);
    for (const Column& column : std::span(sorted->columns).subspan(1))
      table.columns.push_back(slice_of(column, first, numbers.size()));
    return table;
  };
}

}  // namespace graphynx
