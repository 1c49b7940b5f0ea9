#pragma once

#include "operators/sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_concat(const SinkSetup& setup);

}  // namespace graphynx
