#pragma once

#include <graphynx/backend.hpp>

#include "graph/nodes.hpp"

namespace graphynx::gpu {

// For all but users' kernels, and alike for every driver.
Support support_for(const Node& node);

}  // namespace graphynx::gpu
