#pragma once

#include "operators/sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_window(const SinkSetup& setup);

}  // namespace graphynx
