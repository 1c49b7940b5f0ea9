#include "backends/gpu/arrays/array_queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "expr/machine.hpp"

namespace graphynx::gpu {
namespace {

using detail::Pattern;

constexpr u32 tiles_in(u64 count, u64 tile = tile_elements) {
  return static_cast<u32>(std::max<u64>((count + tile - 1) / tile, 1));
}

std::span<const std::byte> values_of(const Call& call) {
  return call.tape != nullptr ? std::as_bytes(std::span(call.tape->constants)) : call.params;
}

// Totals go up level by level until they fit one tile, which takes in the total of the windows before. A scan then
// hands prefixes back down. No group waits for another, and the order of the operations is the same on every run.
template <class Launch>
void fold_window(GxPass& pass, u32 level, bool is_scan, u32 flags_at_top, const Launch& launch) {
  constexpr u32 carry = 0;
  constexpr u32 starts[] = {0, tile_elements, 4};
  const u32 count = pass.count;
  const auto launch_level = [&](u32 above, u32 flags) {
    pass.count = count;
    pass.from = starts[level];
    pass.above = above;
    pass.flags = level == 0 ? flags : flags | reads_totals;
    launch();
  };
  if (count <= tile_elements) return launch_level(carry, flags_at_top | writes_total | (is_scan ? u32{scans} : 0));
  launch_level(starts[level + 1], writes_total);
  pass.count = tiles_in(count);
  fold_window(pass, level + 1, is_scan, flags_at_top, launch);
  if (is_scan) launch_level(starts[level + 1], has_prefix | scans);
}

// Each element is read once. See gx_look_back.
template <class Launch>
void scan_window(GxPass& pass, u64 window, const Launch& launch) {
  const u32 count = pass.count;
  if (count > scan_tile_elements) {
    pass.count = static_cast<u32>(slot_words(tiles_in(count, scan_tile_elements)));
    pass.flags = clears;
    launch();
  }
  pass.count = count;
  pass.flags = window != 0 ? u32{has_prefix} : 0;
  pass.from = window % 2;
  pass.above = 1 - pass.from;
  launch();
}

}  // namespace

const ArrayQueue::Compiled& ArrayQueue::compiled_for(const Call& call) {
  structure_.assign(1, static_cast<u32>(call.pattern) | call.a << 8 | call.b << 16 | call.out << 24);
  if (const detail::Tape* tape = call.tape) {
    structure_.append({tape->element, tape->combined, tape->identity});
    for (const detail::TapeNode& node : tape->nodes)
      structure_.append({static_cast<u32>(node.op) << 8 | node.type, node.a, node.b, node.c});
  } else {
    structure_.append({low_of(call.key), high_of(call.key)});
  }
  if (const auto found = by_structure_.find(structure_); found != by_structure_.end()) return found->second;

  try {
    if (values_of(call).size() > sizeof(PassArguments::words)) {
      throw DeviceError(
          fmt::format("it uses {} values of the host, and a kernel takes at most {}",
                      values_of(call).size() / sizeof(u64), sizeof(PassArguments::words) / sizeof(u64)),
          "each use of a parameter or a literal counts, so before a loop write `const gx::Traced<float> a = p.a`");
    }
    Compiled compiled{compile(call), call.pattern, DType(call.a).size(), DType(call.b).size(), DType(call.out).size()};
    return by_structure_.emplace(structure_, std::move(compiled)).first->second;
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("{} cannot load the kernel {}: {}", name, call.name, error.message()), error.hint());
  }
}

void ArrayQueue::launch(const Call& call, const Region& a, const Region& b, const Region& out) {
  const Compiled& compiled = compiled_for(call);
  const std::span<const std::byte> values = values_of(call);
  if (recording == nullptr) return issue(compiled, {a, b, out}, values);
  submit([this, &compiled, a, b, out, kept = std::vector(values.begin(), values.end())] {
    issue(compiled, {a, b, out}, kept);
  });
}

void ArrayQueue::issue(const Compiled& compiled, const Arrays& arrays, std::span<const std::byte> values) const {
  PassArguments arguments;
  const std::size_t words = std::max<std::size_t>((values.size() + 7) / 8, 1);
  arguments.words[words - 1] = 0;
  std::ranges::copy(values, reinterpret_cast<std::byte*>(arguments.words));
  GxPass& pass = arguments.pass;
  const Pattern pattern = compiled.pattern;
  const bool scans_in_one_pass = is_fold(pattern) && pattern != Pattern::reduce && abilities_.runs_skeleton;
  u64 tile = scans_in_one_pass ? scan_tile_elements : tile_elements;
  if (pattern == Pattern::map && abilities_.runs_skeleton) tile = map_tile_elements;
  const auto launch_pass = [&] { compiled.dispatch(arrays, arguments, words, tiles_in(pass.count, tile)); };

  const u64 reach = abilities_.most_bytes / std::max({compiled.a_size, compiled.b_size, compiled.out_size});
  const u64 window = std::min(reach, abilities_.most_elements) / tile_elements * tile_elements;
  const u64 count = arrays.b.bytes / compiled.b_size;
  for (u64 first = 0; first < count || (first == 0 && pattern == Pattern::reduce); first += window) {
    pass = {};
    pass.count = static_cast<u32>(std::min(window, count - first));
    pass.first = first;
    pass.a = arrays.a.offset / compiled.a_size + (pattern == Pattern::gather ? 0 : first);
    pass.b = arrays.b.offset / compiled.b_size + first;
    pass.out =
        arrays.out.offset / compiled.out_size + (pattern == Pattern::scatter || pattern == Pattern::reduce ? 0 : first);
    if (scans_in_one_pass) {
      scan_window(pass, first / window, launch_pass);
    } else if (is_fold(pattern)) {
      const bool gives_result = pattern == Pattern::reduce && first + window >= count;
      fold_window(pass, 0, pattern != Pattern::reduce,
                  (first != 0 ? u32{has_prefix} : 0) | (gives_result ? u32{writes_result} : 0), launch_pass);
    } else if (has_indices(pattern)) {
      // An index is skipped in all the parts of the indexed array but its own.
      const u64 size =
          pattern == Pattern::gather ? arrays.a.bytes / compiled.a_size : arrays.out.bytes / compiled.out_size;
      for (; pass.base < size; pass.base += pass.bound) {
        pass.bound = std::min(reach, size - pass.base);
        launch_pass();
        (pattern == Pattern::gather ? pass.a : pass.out) += pass.bound;
      }
    } else {
      launch_pass();
    }
  }
}

}  // namespace graphynx::gpu
