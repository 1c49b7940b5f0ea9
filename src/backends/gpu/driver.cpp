#include "backends/gpu/driver.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"

namespace graphynx::gpu {

void Kernel::check(std::span<const std::size_t> sizes) const {
  if (!parameter_sizes_) return;
  if (sizes.size() != parameter_sizes_->size())
    throw DeviceError(fmt::format("the kernel {} has {} parameters, but is given {} arguments", name_,
                                  parameter_sizes_->size(), sizes.size()));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (const std::size_t size = (*parameter_sizes_)[i]; size != 0 && size != sizes[i])
      throw DeviceError(fmt::format("parameter {} of the kernel {} has {} bytes, but its argument has {}", i + 1, name_,
                                    size, sizes[i]));
  }
}

void Queue::launch(const Kernel& kernel, std::size_t threads, std::initializer_list<Argument> arguments) {
  ensure(threads <= UINT32_MAX, "a thread's index fits 32 bits");
  if (threads != 0) launch(kernel, Grid::covering(threads, group_size), arguments);
}

}  // namespace graphynx::gpu
