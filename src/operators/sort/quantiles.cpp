#include "operators/sort/quantiles.hpp"

#include "columns/tables.hpp"
#include "operators/sort/sorter.hpp"

namespace graphynx {
namespace {

class QuantileSink final : public TableSink {
 public:
  explicit QuantileSink(const TableSinkSetup& setup)
      : quantiles_(*setup.node.as<Quantiles>()),
        resources_(setup.resources),
        keys_(leading_keys(quantiles_.keys.size())),
        sorter_(leading_keys(keys_.size() + 1), setup.resources) {
    inputs.emplace_back();
    for (const Definition& key : quantiles_.keys) inputs[0].push_back(key.value->column);
    inputs[0].push_back(quantiles_.value->column);
    outputs = defined_columns(setup.node);
    for (const ColumnId column : outputs) empty_.columns.emplace_back(setup.graph.columns[column].type.dtype);
  }

  void add(std::size_t /*input*/, Table rows) override {
    std::vector<u32> with_values;
    for (u32 row = 0; row < rows.rows; ++row) {
      if (rows.columns.back().valid[row] != 0) with_values.push_back(row);
    }
    sorter_.add(with_values.size() == rows.rows ? std::move(rows) : take_rows(rows, with_values));
  }

  PendingTable next_table() override {
    if (!rows_) rows_.emplace(sorter_);
    Table groups = empty_;
    for (; *rows_ && groups.rows < 4096; ++groups.rows) add_group(groups);
    if (groups.rows == 0) return {};
    return [groups = std::move(groups)]() mutable { return std::move(groups); };
  }

 private:
  // A group's size is known only at its end, so the values of all but its last table wait in a store.
  void add_group(Table& groups) {
    SortedRows& rows = *rows_;
    std::shared_ptr<const Table> table = rows.table;
    std::size_t first = rows.row;
    std::size_t count = 0;
    for (std::size_t key = 0; key < keys_.size(); ++key)
      append_rows(groups.columns[key], table->columns[key], first, 1);
    TableStore earlier(resources_.memory_bytes / 4, resources_.spilled);
    for (; rows && std::is_eq(compare_rows(keys_, *table, first, *rows.table, rows.row)); rows.advance(), ++count) {
      if (rows.table == table) continue;
      earlier.add({{slice_of(table->columns.back(), first, table->rows - first)}, table->rows - first});
      table = rows.table;
      first = 0;
    }

    const auto value_of = [&](u64 place) {
      if (place >= earlier.rows()) return value_at(table->columns.back(), first + place - earlier.rows());
      const auto [part, row] = earlier.find(place);
      return value_at(part->columns[0], row);
    };
    for (std::size_t at = keys_.size(); const Quantiles::Measure& measure : quantiles_.measures) {
      const QuantilePlace place(measure.reduction, measure.fraction, count);
      Scalar value = value_of(place.low);
      if (place.high != place.low)
        value.word = place.between(quantiles_.value->type, value.word, value_of(place.high).word);
      append_value(groups.columns[at++], value);
    }
  }

  const Quantiles& quantiles_;
  TableResources resources_;
  std::vector<SortKey> keys_;
  Sorter sorter_;
  Table empty_;
  std::optional<SortedRows> rows_;
};

}  // namespace

std::unique_ptr<Sink> make_quantiles(const TableSinkSetup& setup) { return std::make_unique<QuantileSink>(setup); }

}  // namespace graphynx
