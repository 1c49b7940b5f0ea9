#pragma once

namespace graphynx {

// A sanitizer can only watch blocks that come from its own allocator, and reads that stay inside them.
#ifdef GRAPHYNX_IS_SANITIZED
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

}  // namespace graphynx
