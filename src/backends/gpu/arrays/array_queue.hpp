#pragma once

#include <graphynx/kernel/queue.hpp>
#include <unordered_map>

#include "base/numbers.hpp"

// What the queues of <graphynx/kernel.hpp> share, on any GPU API: which launches of the skeleton a call takes.
namespace graphynx::gpu {

#include <graphynx/kernel/pass.h>

using detail::Call;
using detail::Region;

// As in skeleton.h and arrays.wgsl.
inline constexpr u64 tile_elements = 2048;
// In skeleton.h alone.
inline constexpr u64 map_tile_elements = 1024;
inline constexpr u64 scan_tile_elements = 4096;
enum PassFlag : u32 { reads_totals = 1, has_prefix = 2, scans = 4, writes_total = 8, writes_result = 16, clears = 32 };

// Longer arrays go in windows, which bounds the totals that a queue needs room for.
inline constexpr u64 largest_window = u64{1} << 29;
// That many words hold the slots of a scan in one pass.
constexpr u64 slot_words(u64 tiles) { return 2 * tiles + tiles / 8 + 1; }
inline constexpr u64 totals_bytes = (2 * scan_tile_elements + slot_words(largest_window / tile_elements)) * sizeof(u64);

// The pass and then the host's values: a trace's constants, or the bytes of the parameters.
struct PassArguments {
  GxPass pass;
  u64 words[480];
};

class ArrayQueue : public detail::DeviceQueue {
 public:
  void prepare(const Call& call) final { compiled_for(call); }
  void launch(const Call& call, const Region& a, const Region& b, const Region& out) final;

 protected:
  struct Arrays {
    const Region& a;
    const Region& b;
    const Region& out;
  };
  // Launches a group for each tile, and at least one. Only `words` of the arguments' words are set.
  using Dispatch =
      std::function<void(const Arrays& arrays, const PassArguments& arguments, std::size_t words, u32 groups)>;

  struct Abilities {
    // What one launch can reach of an array, and cover.
    u64 most_bytes;
    u64 most_elements;
    // And not arrays.wgsl. A group may then wait for one that started before it, so a scan takes one pass.
    bool runs_skeleton;
  };

  ArrayQueue(std::string device_name, const void* identity, const Abilities& abilities)
      : DeviceQueue(std::move(device_name), identity), abilities_(abilities) {}

  virtual Dispatch compile(const Call& call) = 0;

 private:
  struct Compiled {
    Dispatch dispatch;
    detail::Pattern pattern;
    u64 a_size;
    u64 b_size;
    u64 out_size;
  };

  const Compiled& compiled_for(const Call& call);
  void issue(const Compiled& compiled, const Arrays& arrays, std::span<const std::byte> values) const;

  Abilities abilities_;
  std::unordered_map<std::u32string, Compiled> by_structure_;
  // Kept so that a launch allocates nothing.
  std::u32string structure_;
};

}  // namespace graphynx::gpu
