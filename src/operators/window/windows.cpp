#include "operators/window/windows.hpp"

#include <algorithm>
#include <deque>
#include <graphynx/error.hpp>

#include "base/places.hpp"
#include "columns/tables.hpp"
#include "operators/order_restorer.hpp"
#include "operators/window/window_function.hpp"

namespace graphynx {
namespace {

// Only the keys, the arguments and the rows' numbers are sorted.
class WindowSink final : public TableSink {
 public:
  explicit WindowSink(const TableSinkSetup& setup)
      : node_(setup.node), window_(*node_.as<Window>()), restorer_(setup.resources.share(2)) {
    std::vector<ColumnId>& taken = inputs.emplace_back();
    outputs = setup.passed;
    for (const Sort::Key& key : window_.keys) {
      keys_.push_back({taken.size(), key.descending, key.nulls_first});
      taken.push_back(key.column->column);
    }
    for (Places places(taken); const Window::Function& function : window_.functions) {
      const std::size_t value = places.find_or_add(function.value->column, taken);
      functions_.emplace_back(window_, function, value, setup.graph.columns[function.column].type.dtype);
      outputs.push_back(function.column);
    }
    sorted_columns_ = taken.size();
    taken.insert(taken.end(), setup.passed.begin(), setup.passed.end());
    sorter_.emplace(keys_, setup.resources.share(2));
  }

  void add(std::size_t /*input*/, Table rows) override {
    Column numbers = restorer_.keep(split_off(rows, sorted_columns_));
    rows.columns.push_back(std::move(numbers));
    sorter_->add(std::move(rows));
  }

  PendingTable next_table() override {
    try {
      if (sorter_) work_through();
    } catch (const std::overflow_error& error) {
      throw DataError(node_.label.describe() + ": a sum over the window does not fit " + error.what(),
                      "cast the values to f64 before summing them");
    }
    return restorer_.next();
  }

 private:
  i64 end() const { return base_ + static_cast<i64>(held_.rows); }

  void work_through() {
    while (const PendingTable pending = sorter_->next()) {
      take(pending());
      hand_over();
    }
    advance(end(), true);
    hand_over();
    sorter_.reset();
    held_ = {};
  }

  void advance(i64 until, bool is_whole) {
    for (WindowFunction& function : functions_)
      function.advance({held_, first_peers_, base_, partition_start_, until, is_whole});
  }

  void take(Table rows) {
    const std::size_t known = held_.rows;
    known == 0 ? void(held_ = std::move(rows)) : append_rows(held_, rows);
    const std::span<const SortKey> keys = keys_;
    for (std::size_t at = known; at < held_.rows; ++at) {
      const auto repeats = [&](std::span<const SortKey> some) {
        return at != 0 && std::is_eq(compare_rows(some, held_, at - 1, held_, at));
      };
      const i64 row = base_ + static_cast<i64>(at);
      const bool is_same_partition = repeats(keys.first(window_.partition_keys));
      if (!is_same_partition) {
        advance(row, true);
        partition_start_ = row;
      }
      first_peers_.push_back(is_same_partition && repeats(keys.subspan(window_.partition_keys)) ? first_peers_.back()
                                                                                                : row);
    }
    advance(end(), false);
  }

  void hand_over() {
    i64 done = end();
    // The next row is compared with the last.
    i64 needed = end() - 1;
    for (const WindowFunction& function : functions_) {
      done = std::min(done, function.done());
      needed = std::min(needed, function.first_needed());
    }
    const auto count = static_cast<std::size_t>(done - handed_over_);
    if (count == 0) return;
    Table results{{slice_of(held_.columns.back(), handed_over_ - base_, count)}, count};
    for (WindowFunction& function : functions_) {
      results.columns.push_back(slice_of(function.results, 0, count));
      function.results = slice_of(function.results, count, function.results.size() - count);
    }
    restorer_.add_results(std::move(results));
    handed_over_ = done;

    const auto unneeded = static_cast<std::size_t>(needed - base_);
    if (2 * unneeded < held_.rows) return;
    held_ = slice_of(held_, unneeded, held_.rows - unneeded);
    first_peers_.erase(first_peers_.begin(), first_peers_.begin() + (needed - base_));
    base_ = needed;
  }

  const Node& node_;
  const Window& window_;
  std::vector<SortKey> keys_;
  std::size_t sorted_columns_ = 0;
  std::optional<Sorter> sorter_;
  OrderRestorer restorer_;
  std::deque<WindowFunction> functions_;

  // The sorted rows from `base_` on.
  Table held_;
  std::vector<i64> first_peers_;
  i64 base_ = 0;
  i64 partition_start_ = 0;
  i64 handed_over_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_window(const TableSinkSetup& setup) { return std::make_unique<WindowSink>(setup); }

}  // namespace graphynx
