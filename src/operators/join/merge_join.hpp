#pragma once

#include "operators/table_sink.hpp"

namespace graphynx {

// Sorts both sides by key, and gives its rows in the order of the left one.
std::unique_ptr<Sink> make_merge_join(const TableSinkSetup& setup);

// For a join that is many_to_one. The keys are the first columns of `side`.
[[noreturn]] void refuse_repeated_key(const TypedGraph& graph, const Node& node, const Table& side, std::size_t row);

}  // namespace graphynx
