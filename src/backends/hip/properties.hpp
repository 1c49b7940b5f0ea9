#pragma once

#include <array>
#include <cstddef>

namespace graphynx::hip {

// hipDeviceProp_tR0600, whose layout is fixed by its name. We read only `gcnArchName`.
struct alignas(8) Properties {
  std::array<std::byte, 1160> before;
  std::array<char, 256> architecture;
  std::array<std::byte, 56> after;
};

}  // namespace graphynx::hip
