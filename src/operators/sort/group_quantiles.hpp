#pragma once

#include "graph/nodes.hpp"
#include "operators/resources.hpp"
#include "operators/sort/dense_groups.hpp"

// These give a column for each measure. No value is null, and there is at least one.
namespace graphynx {

// For rows that fit a cache, whose columns are the keys and then the value. The result starts with the keys.
Chunk quantiles_of_groups(const Chunk& rows, std::span<const Quantiles::Measure> measures);

// For some cells that have values, which it overwrites. The result starts with the keys.
Chunk quantiles_of_cells(const KeyCells& keys, const ValuesByCell& values, std::span<const u16> cells,
                         const DType& type, std::span<const Quantiles::Measure> measures);

// For one group of any size, whose only column is the value.
Chunk quantiles_of_one_group(const PartitionView& values, std::span<const Quantiles::Measure> measures,
                             const Resources& resources);

}  // namespace graphynx
