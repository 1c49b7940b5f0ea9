#pragma once

#include "relational/gatherer.hpp"

namespace graphynx {

std::unique_ptr<Gatherer> make_quantiles(const GathererSetup& setup);

}  // namespace graphynx
