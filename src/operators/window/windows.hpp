#pragma once

#include "operators/table_sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_window(const TableSinkSetup& setup);

}  // namespace graphynx
