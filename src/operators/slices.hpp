#pragma once

#include "operators/sink.hpp"

namespace graphynx {

// For a limit, and for a sample of a fraction of the rows.
std::unique_ptr<Sink> make_slice(const SinkSetup& setup);

}  // namespace graphynx
