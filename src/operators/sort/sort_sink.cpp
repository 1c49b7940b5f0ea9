#include "operators/sort/sort_sink.hpp"

#include "base/places.hpp"
#include "operators/sort/sorter.hpp"

namespace graphynx {
namespace {

class SortSink final : public TableSink {
 public:
  SortSink(const TableSinkSetup& setup, const Sort& sort) {
    outputs = setup.passed;
    std::vector<SortKey> keys;
    keys.reserve(sort.keys.size());
    for (Places places(outputs); const Sort::Key& key : sort.keys)
      keys.push_back({places.find_or_add(key.column->column, outputs), key.descending, key.nulls_first});
    inputs = {outputs};
    sorter_.emplace(std::move(keys), setup.resources, sort.limit);
  }

  void add(std::size_t /*input*/, Table rows) override { sorter_->add(std::move(rows)); }
  PendingTable next_table() override { return sorter_->next(); }

 private:
  std::optional<Sorter> sorter_;
};

}  // namespace

std::unique_ptr<Sink> make_sort(const TableSinkSetup& setup) {
  return std::make_unique<SortSink>(setup, *setup.node.as<Sort>());
}

}  // namespace graphynx
