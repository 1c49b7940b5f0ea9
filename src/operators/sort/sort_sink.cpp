#include "operators/sort/sort_sink.hpp"

#include "base/places.hpp"
#include "operators/sort/top_rows.hpp"

namespace graphynx {
namespace {

// `Sorter` is RowSorter or TopRows.
template <class Sorter>
class SortSink final : public Sink {
 public:
  SortSink(const SinkSetup& setup, const Sort& sort) {
    outputs = setup.passed;
    std::vector<SortKey> keys;
    keys.reserve(sort.keys.size());
    for (Places places(outputs); const Sort::Key& key : sort.keys)
      keys.push_back({places.find_or_add(key.column->column, outputs), key.descending, key.nulls_first});
    inputs = {outputs};
    sorter_.emplace(empty_chunk(setup.graph, outputs), std::move(keys), setup.resources, sort.limit.value_or(no_limit));
  }

  void consume(std::size_t /*input*/, Position position, Chunk rows) override {
    sorter_->add(position, std::move(rows));
  }
  void combine() override { sorter_->combine(); }
  PendingRows next() override { return sorter_->next(); }
  u64 most_chunks() const override { return sorter_->most_chunks(); }

 private:
  std::optional<Sorter> sorter_;
};

}  // namespace

std::unique_ptr<Sink> make_sort(const SinkSetup& setup) {
  const Sort& sort = *setup.node.as<Sort>();
  if (sort.limit) return std::make_unique<SortSink<TopRows>>(setup, sort);
  return std::make_unique<SortSink<RowSorter>>(setup, sort);
}

}  // namespace graphynx
