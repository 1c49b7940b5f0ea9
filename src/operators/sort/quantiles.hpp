#pragma once

#include "operators/sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_quantiles(const SinkSetup& setup);

}  // namespace graphynx
