#pragma once

#include "operators/table_sink.hpp"

namespace graphynx {

// Sorts both sides by key, and gives its rows in the order of the left one.
std::unique_ptr<Sink> make_merge_join(const TableSinkSetup& setup);

}  // namespace graphynx
