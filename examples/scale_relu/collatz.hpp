#pragma once

#include <graphynx/kernel.hpp>

// Its loop depends on the data, so it cannot be traced. CMakeLists.txt has it compiled for GPUs ahead of time.
constexpr auto collatz = gx::map_to<std::uint64_t, int>("collatz", [] GRAPHYNX_FN(std::uint64_t n) {
  int steps = 0;
  for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
});
GRAPHYNX_EMIT(collatz);
