#include <algorithm>

#include "base/threads.hpp"
#include "plan/plan.hpp"

namespace graphynx {
namespace {

// From bytes in a file to bytes in a join's table, with the copy that it is built from.
constexpr double growth_of_text = 5;
constexpr double growth_of_compressed = 25;
// A table that a GPU should not be asked to hold.
constexpr double most_table_bytes = 0x1p33;

double bytes_read_by(const Read& read, bool is_limit_given) {
  const Source& source = *read.source;
  if (!source.can_reread() && is_limit_given) return most_table_bytes * 2;
  double bytes = 0;
  for (const SourceFile& file : source.files)
    bytes += static_cast<double>(file.stored_bytes) *
             (file.is_compressed || source.traits.has_row_groups ? growth_of_compressed : growth_of_text);
  return bytes * static_cast<double>(read.fields.size()) / static_cast<double>(source.columns.size());
}

}  // namespace

// Two shares are left for batches in flight, and for the copy that a sort makes.
std::size_t step_memory_bytes(const TypedGraph& graph, const RunOptions& options) {
  const auto holders = std::ranges::count_if(graph.nodes, [](const Node& node) {
    return node.is_blocking() || node.as<Aggregate>() != nullptr || node.as<Join>() != nullptr;
  });
  if (holders == 0) return options.memory_limit != 0 ? options.memory_limit : ~std::size_t{0};
  return (options.memory_limit != 0 ? options.memory_limit : usable_memory() / 2) /
         (2 + std::min<std::size_t>(holders, 8));
}

void merge_large_joins(TypedGraph& graph, std::size_t memory_bytes, bool is_limit_given) {
  std::vector<double> sizes;
  for (Node& node : graph.nodes) {
    double size = node.as<Read>() != nullptr ? bytes_read_by(*node.as<Read>(), is_limit_given) : 0;
    for (const NodeId input : node.inputs) size += sizes[input];
    if (node.as<Explode>() != nullptr) size *= 4;
    if (const auto* aggregate = node.as<Aggregate>()) {
      // Groups are usually few, but a limit that was asked for must hold whatever they are.
      const bool is_summary = std::ranges::none_of(aggregate->measures, is_pick, &Aggregate::Measure::reduction);
      size = aggregate->keys.empty() ? 0 : size / (is_summary && !is_limit_given ? 16 : 1);
    }
    if (const auto* slice = node.as<Slice>())
      size = slice->rows ? std::min(size, static_cast<double>(*slice->rows) * 4096) : size * *slice->fraction;
    sizes.push_back(size);

    auto* join = std::get_if<Join>(&node.operation);
    if (join == nullptr || join->is_merged ||
        sizes[node.inputs[1]] <= std::min(static_cast<double>(memory_bytes), most_table_bytes))
      continue;
    join->is_merged = true;
    node.remark = "its right side may not fit in memory, so the host sorts both sides";
  }
}

}  // namespace graphynx
