#pragma once

#include "operators/table_sink.hpp"

namespace graphynx {

// Limits and samples.
std::unique_ptr<Sink> make_slice(const TableSinkSetup& setup);

}  // namespace graphynx
