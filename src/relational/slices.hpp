#pragma once

#include "relational/gatherer.hpp"

namespace graphynx {

// Limits and samples.
std::unique_ptr<Gatherer> make_slice(const GathererSetup& setup);

}  // namespace graphynx
