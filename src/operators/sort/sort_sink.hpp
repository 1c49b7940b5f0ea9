#pragma once

#include "operators/table_sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_sort(const TableSinkSetup& setup);

}  // namespace graphynx
