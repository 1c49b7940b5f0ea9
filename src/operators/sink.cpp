#include "operators/sink.hpp"

#include <algorithm>

#include "base/places.hpp"
#include "operators/asof/asof_join.hpp"
#include "operators/concat.hpp"
#include "operators/slices.hpp"
#include "operators/sort/lottery.hpp"
#include "operators/sort/quantiles.hpp"
#include "operators/sort/sort_sink.hpp"
#include "operators/window/windows.hpp"

namespace graphynx {

SinkSetup sink_setup(const TypedGraph& graph, const Node& node, std::vector<ColumnId> needed, Resources resources) {
  const Places own(defined_columns(node));
  std::erase_if(needed, [&](ColumnId id) { return own.contains(id); });
  return {graph, node, std::move(needed), std::move(resources)};
}

std::unique_ptr<Sink> make_sink(const TypedGraph& graph, const Node& node, std::vector<ColumnId> needed,
                                Resources resources) {
  const SinkSetup setup = sink_setup(graph, node, std::move(needed), std::move(resources));

  if (node.as<Sort>() != nullptr) return make_sort(setup);
  if (node.as<Concat>() != nullptr) return make_concat(setup);
  if (const auto* slice = node.as<Slice>(); slice != nullptr && slice->seed && slice->rows) return make_lottery(setup);
  if (node.as<Slice>() != nullptr) return make_slice(setup);
  if (node.as<Window>() != nullptr) return make_window(setup);
  return node.as<Quantiles>() != nullptr ? make_quantiles(setup) : make_asof_join(setup);
}

Chunk empty_chunk(const TypedGraph& graph, std::span<const ColumnId> columns) {
  Chunk chunk;
  chunk.columns.reserve(columns.size());
  for (const ColumnId column : columns)
    chunk.columns.emplace_back(graph.columns[column].type.dtype, graph.columns[column].type.row_width());
  return chunk;
}

}  // namespace graphynx
