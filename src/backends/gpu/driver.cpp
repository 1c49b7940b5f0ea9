#include "backends/gpu/driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"

namespace graphynx::gpu {

void Kernel::check(const Grid& grid, std::span<const Argument> arguments) const {
  if (std::min({grid.threads.x, grid.threads.y, grid.threads.z}) == 0)
    throw DeviceError("a group of the kernel " + name_ + " has no threads");
  const auto& sizes = parameter_sizes();
  if (!sizes) return;
  const bool has_shared = takes_shared_memory_last_ && grid.shared_bytes != 0;
  if (arguments.size() + (has_shared ? 1 : 0) != sizes->size()) {
    throw DeviceError(fmt::format("the kernel {} has {} parameters, but is given {} arguments{}", name_, sizes->size(),
                                  arguments.size(), has_shared ? " and its shared memory" : ""));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t given = arguments[i].bytes.empty() ? sizeof(std::uint64_t) : arguments[i].bytes.size();
    if (const std::size_t size = (*sizes)[i]; size != 0 && size != given)
      throw DeviceError(fmt::format("parameter {} of the kernel {} has {} bytes, but its argument has {}", i + 1, name_,
                                    size, given));
  }
}

void Queue::launch(const Kernel& kernel, std::size_t threads, std::initializer_list<Argument> arguments) {
  ensure(threads <= UINT32_MAX, "a thread's index fits 32 bits");
  if (threads != 0) launch(kernel, Grid::covering(threads, group_size), arguments);
}

}  // namespace graphynx::gpu
