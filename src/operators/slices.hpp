#pragma once

#include "operators/sink.hpp"

namespace graphynx {

// Limits and samples.
std::unique_ptr<Sink> make_slice(const SinkSetup& setup);

}  // namespace graphynx
