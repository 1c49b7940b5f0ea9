#include "operators/sink.hpp"

#include <algorithm>

#include "base/places.hpp"
#include "operators/join/merge_join.hpp"
#include "operators/sort/quantiles.hpp"
#include "operators/slices.hpp"
#include "operators/sort/sorter.hpp"
#include "operators/window/windows.hpp"

namespace graphynx {
namespace {

class SortSink final : public Sink {
 public:
  SortSink(const SinkSetup& setup, const Sort& sort) {
    outputs = setup.passed;
    std::vector<SortKey> keys;
    keys.reserve(sort.keys.size());
    for (Places places(outputs); const Sort::Key& key : sort.keys)
      keys.push_back({places.find_or_add(key.column->column, outputs), key.descending, key.nulls_first});
    inputs = {outputs};
    sorter_.emplace(std::move(keys), setup.resources, sort.limit);
  }

  void add(std::size_t /*input*/, Table rows) override { sorter_->add(std::move(rows)); }
  PendingRows next() override { return sorter_->next(); }

 private:
  std::optional<Sorter> sorter_;
};

class ConcatSink final : public Sink {
 public:
  ConcatSink(const SinkSetup& setup, const Concat& concat)
      : store_(std::min<std::size_t>(setup.resources.memory_bytes, most_waiting_bytes), setup.resources.spilled),
        parts_(concat.sources.size()) {
    inputs = concat.sources;
    outputs = concat.columns;
  }

  void add(std::size_t input, Table rows) override {
    parts_[input].push_back(store_.size());
    store_.add(std::move(rows));
  }

  PendingRows next() override {
    for (; input_ < parts_.size(); ++input_, given_ = 0) {
      if (given_ < parts_[input_].size()) return [this, part = parts_[input_][given_++]] { return store_.take(part); };
    }
    return {};
  }

 private:
  TableStore store_;
  std::vector<std::vector<std::size_t>> parts_;
  std::size_t input_ = 0;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const TypedGraph& graph, const Node& node, std::vector<ColumnId> needed,
                                        Resources resources) {
  const Places own(defined_columns(node));
  std::erase_if(needed, [&](ColumnId id) { return own.contains(id); });
  const SinkSetup setup{graph, node, std::move(needed), std::move(resources)};
  if (const auto* sort = node.as<Sort>()) return std::make_unique<SortSink>(setup, *sort);
  if (const auto* concat = node.as<Concat>()) return std::make_unique<ConcatSink>(setup, *concat);
  if (node.as<Slice>() != nullptr) return make_slice(setup);
  if (node.as<Window>() != nullptr) return make_window(setup);
  return node.as<Quantiles>() != nullptr ? make_quantiles(setup) : make_merge_join(setup);
}

Table split_off(Table& table, std::size_t first_column) {
  const auto first = table.columns.begin() + static_cast<std::ptrdiff_t>(first_column);
  Table rest{{std::make_move_iterator(first), std::make_move_iterator(table.columns.end())}, table.rows};
  table.columns.erase(first, table.columns.end());
  return rest;
}

}  // namespace graphynx
