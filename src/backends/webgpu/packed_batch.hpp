#pragma once

#include "backends/webgpu/generator.hpp"

namespace graphynx::webgpu {

// Some consecutive rows of a table.
struct Slice {
  const Table& table;
  std::size_t first;
  std::size_t rows;
};

// The columns that a kernel reads, as its `input`. See library/base.wgsl.
std::size_t packed_bytes(const Generated& kernel, const Slice& slice);
void pack_batch(const Generated& kernel, const Slice& slice, std::vector<u32>& words);

}  // namespace graphynx::webgpu
