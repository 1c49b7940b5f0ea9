#include "backends/gpu/key_sort.hpp"

#include "backends/gpu/sources.hpp"

namespace graphynx::gpu {

SortedKeys sort_made_keys(Gpu& gpu, Channel& channel, u64 count,
                          const std::function<void(Module&, const Memory&)>& make) {
  u64 to = 2 * count * sizeof(u64);
  SortedKeys keys{gpu.compile(sort_source()).get().get(), gpu.driver().allocate(2 * to), 0};
  const Kernel& merge_runs = keys.module->kernel("merge_runs");
  make(*keys.module, *keys.memory);
  for (u64 width = 1; width < count; width *= 2, std::swap(keys.offset, to))
    channel.queue().launch(merge_runs, count, {*keys.memory, keys.offset, to, count, width});
  channel.queue().wait();
  return keys;
}

void sort_keys(Gpu& gpu, std::span<u64> keys, Results& results) {
  const Gpu::Lease channel = gpu.lease_channel();
  const SortedKeys sorted = sort_made_keys(
      gpu, *channel, keys.size() / 2,
      [&](Module& /*module*/, const Memory& memory) { channel->upload(memory, 0, keys.data(), keys.size_bytes()); });
  channel->download(keys.data(), *sorted.memory, sorted.offset, keys.size_bytes());
  channel->queue().wait();
  channel->report(results);
}

}  // namespace graphynx::gpu
