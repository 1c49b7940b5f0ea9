#include "operators/join/merge_join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>
#include <utility>

#include "base/strings.hpp"
#include "columns/tables.hpp"
#include "columns/value_text.hpp"
#include "operators/order_restorer.hpp"

namespace graphynx {
namespace {

bool has_null_key(const Table& table, std::size_t keys, std::size_t row) {
  return std::ranges::any_of(std::span(table.columns).first(keys),
                             [&](const Column& key) { return key.valid[row] == 0; });
}

// Some neighbouring rows of the right side.
struct Stretch {
  std::shared_ptr<const Table> table;
  std::size_t first = 0;
  std::size_t end = 0;
};

// Gathers the numbers of left rows with the columns of their matches.
class Matches {
 public:
  Matches(Table no_payload, std::size_t keys, OrderRestorer& restorer)
      : no_payload_(std::move(no_payload)), keys_(keys), restorer_(restorer) {}

  void add(u64 number, const std::shared_ptr<const Table>& right, std::size_t row) {
    if (right != right_) flush();
    right_ = right;
    add(number, static_cast<u32>(row), 1);
  }
  void add_miss(u64 number) { add(number, 0, 0); }

  void flush() {
    Table results{{Column::of(numbers_)}, numbers_.size()};
    for (std::size_t i = 0; i < no_payload_.columns.size(); ++i) {
      Column& column =
          results.columns.emplace_back(right_ ? take_rows(right_->columns[keys_ + i], rows_) : no_payload_.columns[i]);
      column.resize(results.rows);
      std::ranges::transform(column.valid, are_found_, column.valid.begin(), std::bit_and());
    }
    restorer_.add_results(std::move(results));
    numbers_.clear();
    rows_.clear();
    are_found_.clear();
  }

 private:
  void add(u64 number, u32 row, u8 is_found) {
    numbers_.push_back(number);
    rows_.push_back(row);
    are_found_.push_back(is_found);
    if (numbers_.size() == 2048) flush();
  }

  Table no_payload_;
  std::size_t keys_;
  OrderRestorer& restorer_;
  std::shared_ptr<const Table> right_;
  std::vector<u64> numbers_;
  std::vector<u32> rows_;
  std::vector<u8> are_found_;
};

class MergeJoin final : public TableSink {
 public:
  explicit MergeJoin(const TableSinkSetup& setup)
      : graph_(setup.graph),
        node_(setup.node),
        join_(*node_.as<Join>()),
        keys_(leading_keys(join_.left_keys.size())),
        left_(std::in_place, keys_, setup.resources.share(3)),
        right_(std::in_place, keys_, setup.resources.share(3)),
        restorer_(setup.resources.share(3)) {
    inputs = {{}, right_side_columns(join_)};
    for (const ExprPtr& key : join_.left_keys) inputs[0].push_back(key->column);
    inputs[0].insert(inputs[0].end(), setup.passed.begin(), setup.passed.end());
    outputs = setup.passed;
    for (const Join::Payload& each : join_.payload) outputs.push_back(each.column);
  }

  void add(std::size_t input, Table rows) override {
    if (input == 0) {
      Column numbers = restorer_.keep(split_off(rows, keys_.size()));
      rows.columns.push_back(std::move(numbers));
      return left_->add(std::move(rows));
    }
    std::vector<u32> whole;
    for (u32 row = 0; row < rows.rows; ++row) {
      if (!has_null_key(rows, keys_.size(), row)) whole.push_back(row);
    }
    right_->add(whole.size() == rows.rows ? std::move(rows) : take_rows(rows, whole));
  }

  PendingTable next_table() override {
    if (left_) merge();
    return restorer_.next();
  }

 private:
  void merge() {
    Table no_payload;
    for (const Join::Payload& each : join_.payload) {
      const TensorType& type = graph_.columns[each.column].type;
      no_payload.columns.emplace_back(type.dtype, type.row_width());
    }
    Matches matches(std::move(no_payload), keys_.size(), restorer_);
    SortedRows right(*right_);
    for (SortedRows left(*left_); left; left.advance()) {
      std::span<const Stretch> found;
      if (!has_null_key(*left.table, keys_.size(), left.row))
        found = join_.how == JoinKind::asof ? find_nearest(left, right) : find_equal(left, right);
      add_matches(left.table->columns.back().data_as<u64>()[left.row], found, matches);
    }
    matches.flush();
    while (right && join_.many_to_one) take_key(right);
    group_.clear();
    left_.reset();
    right_.reset();
  }

  void add_matches(u64 number, std::span<const Stretch> found, Matches& matches) const {
    if (join_.how == JoinKind::semi || join_.how == JoinKind::anti) {
      if (found.empty() == (join_.how == JoinKind::anti)) matches.add_miss(number);
      return;
    }
    if (found.empty() && join_.how != JoinKind::inner) matches.add_miss(number);
    for (const Stretch& stretch : found) {
      for (std::size_t row = stretch.first; row < stretch.end; ++row) matches.add(number, stretch.table, row);
    }
  }

  std::weak_ordering compare_group(const SortedRows& rows, std::size_t keys) const {
    return compare_rows(std::span(keys_).first(keys), *group_[0].table, group_[0].first, *rows.table, rows.row);
  }

  // The rows of the next key become the group.
  void take_key(SortedRows& right) {
    group_.assign(1, {right.table, right.row, right.row + 1});
    const bool needs_rows = join_.how == JoinKind::inner || join_.how == JoinKind::left;
    for (right.advance(); right && std::is_eq(compare_group(right, keys_.size())); right.advance()) {
      if (needs_rows && right.row == 0) group_.push_back({right.table});
      if (needs_rows) ++group_.back().end;
    }
  }

  std::span<const Stretch> find_equal(const SortedRows& left, SortedRows& right) {
    while (right && (group_.empty() || std::is_lt(compare_group(left, keys_.size())))) take_key(right);
    return !group_.empty() && std::is_eq(compare_group(left, keys_.size())) ? group_ : std::span<const Stretch>();
  }

  bool is_near(const Column& earlier, std::size_t earlier_row, const Column& later, std::size_t later_row) const {
    if (!join_.tolerance) return true;
    if (later.dtype != DType::f64)
      return later.data_as<u64>()[later_row] - earlier.data_as<u64>()[earlier_row] <= *join_.tolerance;
    return later.data_as<f64>()[later_row] <=
           earlier.data_as<f64>()[earlier_row] + float_of_word(DType::f64, *join_.tolerance);
  }

  std::span<const Stretch> find_nearest(const SortedRows& left, SortedRows& right) {
    const auto take_current = [&] { group_.assign(1, {right.table, right.row, right.row + 1}); };
    for (; right; right.advance()) {
      const std::weak_ordering order = compare_rows(keys_, *right.table, right.row, *left.table, left.row);
      if (!(join_.strict == join_.forward ? std::is_lteq(order) : std::is_lt(order))) break;
      if (!join_.forward) take_current();
    }
    if (join_.forward) right ? take_current() : group_.clear();
    const std::size_t on = keys_.size() - 1;
    if (group_.empty() || std::is_neq(compare_group(left, on))) return {};
    const Column& own = left.table->columns[on];
    const Column& other = group_[0].table->columns[on];
    return (join_.forward ? is_near(own, left.row, other, group_[0].first)
                          : is_near(other, group_[0].first, own, left.row))
               ? group_
               : std::span<const Stretch>();
  }

  const TypedGraph& graph_;
  const Node& node_;
  const Join& join_;
  std::vector<SortKey> keys_;
  std::optional<Sorter> left_;
  std::optional<Sorter> right_;
  OrderRestorer restorer_;
  std::vector<Stretch> group_;
};

}  // namespace

std::unique_ptr<Sink> make_merge_join(const TableSinkSetup& setup) { return std::make_unique<MergeJoin>(setup); }

}  // namespace graphynx
