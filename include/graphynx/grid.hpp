#pragma once

#include <cstddef>
#include <cstdint>
#include <graphynx/export.hpp>

namespace graphynx {

struct Extent {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

/// The shape of a raw kernel's launch.
struct Grid {
  /// Blocks, or work groups.
  Extent groups;
  /// In each group.
  Extent threads;
  /// For each group: `extern __shared__` in CUDA and HIP, and a last `__local` parameter in OpenCL.
  std::size_t shared_bytes = 0;

  /// A thread for each of `count` elements, and some more in the last group.
  static constexpr Grid covering(std::uint64_t count, std::uint32_t group_size = 256) {
    return {{static_cast<std::uint32_t>((count + group_size - 1) / group_size)}, {group_size}};
  }
};

}  // namespace graphynx
