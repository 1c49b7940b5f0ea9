#pragma once

#include <graphynx/backend.hpp>

namespace graphynx::cpu {

std::shared_ptr<Backend> make_backend();

}  // namespace graphynx::cpu
