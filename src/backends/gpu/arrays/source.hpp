#pragma once

#include <graphynx/kernel/queue.hpp>

namespace graphynx::gpu {

inline constexpr const char* array_entry = "over_arrays";

// A traced call as a kernel, without a dialect's prelude.
std::string array_source(const detail::Call& call);

}  // namespace graphynx::gpu
