#pragma once

#include "operators/table_sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_quantiles(const TableSinkSetup& setup);

}  // namespace graphynx
