#pragma once

#include "relational/gatherer.hpp"

namespace graphynx {

std::unique_ptr<Gatherer> make_window(const GathererSetup& setup);

}  // namespace graphynx
