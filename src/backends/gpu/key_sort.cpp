#include "backends/gpu/key_sort.hpp"

#include "backends/gpu/sources.hpp"

namespace graphynx::gpu {

void sort_keys(Gpu& gpu, std::span<u64> keys, Results& results) {
  const Kernel& merge_runs = gpu.compile(sort_source()).get()->kernel("merge_runs");
  const u64 count = keys.size() / 2;
  const std::unique_ptr<Memory> memory = gpu.driver().allocate(2 * keys.size_bytes());
  // Released first, which waits for the commands that use the memory.
  const Gpu::Lease channel = gpu.lease_channel();
  u64 from = 0;
  u64 to = keys.size_bytes();
  channel->upload(*memory, from, keys.data(), keys.size_bytes());
  for (u64 width = 1; width < count; width *= 2, std::swap(from, to))
    channel->queue().launch(merge_runs, count, {*memory, from, to, count, width});
  channel->download(keys.data(), *memory, from, keys.size_bytes());
  channel->queue().wait();
  channel->report(results);
}

}  // namespace graphynx::gpu
