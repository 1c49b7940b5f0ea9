#pragma once

#include "operators/sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_sort(const SinkSetup& setup);

}  // namespace graphynx
