#pragma once

#include "operators/sink.hpp"

namespace graphynx {

std::unique_ptr<Sink> make_asof_join(const SinkSetup& setup);

}  // namespace graphynx
