#pragma once

#include "backends/gpu/gpu.hpp"

// Keys are two words each, the low one first, and all different.
namespace graphynx::gpu {

struct SortedKeys {
  // That of library/sort.h.
  Module* module;
  std::unique_ptr<Memory> memory;
  u64 offset;
};

// `make` queues what puts the keys at the start of the memory. They stay on the device.
SortedKeys sort_made_keys(Gpu& gpu, Channel& channel, u64 count,
                          const std::function<void(Module&, const Memory&)>& make);

void sort_keys(Gpu& gpu, std::span<u64> keys, Results& results);

}  // namespace graphynx::gpu
