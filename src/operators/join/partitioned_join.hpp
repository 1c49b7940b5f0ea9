#pragma once

#include "operators/join/lookup_table.hpp"
#include "operators/sink.hpp"

namespace graphynx {

// How to build the table of a join.
LookupTable::Options table_options(const Join& join, unsigned threads);

// For a join that is many_to_one. The keys are the first columns of `side`.
[[noreturn]] void refuse_repeated_key(const TypedGraph& graph, const Node& node, const Chunk& side, std::size_t row);

// A join whose right side has turned out too large for one table. The sink takes the left rows, and gives the joined
// rows in their order.
std::unique_ptr<Sink> make_partitioned_join(const SinkSetup& setup, std::shared_ptr<RowStore> right);

}  // namespace graphynx
