#pragma once

#include "base/portable.hpp"
#include "expr/regex/patterns.hpp"

// Where the regular expression kernels put the texts that a DFA reads together, and what it finds in them.
namespace graphynx::cpu {

inline constexpr std::size_t word_bits = 64;
inline constexpr std::size_t lane_count = 8;
// Lanes are filled to about this size, so that their bytes and states stay in the fastest cache.
inline constexpr std::size_t usual_lane_bytes = 1024;
inline constexpr std::size_t longest_text = 4096;
// RE2 stops reading once an anchored pattern fails, and so is faster on a text that is longer than this.
inline constexpr std::size_t longest_anchored_text = 512;
// It is no multiple of the page size, so the lanes do not share cache sets.
inline constexpr std::size_t lane_stride = usual_lane_bytes + longest_text + 2 * word_bits;

struct RegexLanes {
  // Each text has a separator before it and after it.
  alignas(word_bits) u8 bytes[lane_count * lane_stride];
  alignas(word_bits) u16 states[lane_count * lane_stride];
  // A bit for each byte, which is set if a match starts just after it.
  u64 starts[lane_count * lane_stride / word_bits];
  // And one that is set if the next byte has another state.
  u64 changes[lane_count * lane_stride / word_bits];
};

inline RegexLanes& lanes_of_this_thread() {
  thread_local const auto lanes = std::make_unique<RegexLanes>();
  return *lanes;
}

// Searches a text that the DFA has read.
struct LaneSearch {
  const regex::Automaton& automaton;
  const RegexLanes& lanes;
  std::string_view text;
  // Of the separator before the text.
  std::size_t offset;

  GX_FN static u64 bits_from(const u64* bits, std::size_t first) {
    const u64* const words = &bits[first / word_bits];
    return words[0] >> first % word_bits | words[1] << 1 << (word_bits - 1 - first % word_bits);
  }
  // The starts of matches at 64 offsets of the text.
  GX_FN u64 starts_from(std::size_t at) const { return bits_from(lanes.starts, offset + at); }

  GX_FN bool operator()(std::size_t from, std::span<std::string_view> found) const {
    while (text.size() - from >= word_bits && starts_from(from) == 0) from += word_bits;
    const std::size_t start = from + std::countr_zero(starts_from(from));
    const auto same_after = [&](std::size_t at) __attribute__((always_inline)) {
      return std::countr_zero(bits_from(lanes.changes, offset + 1 + at));
    };
    if (!found.empty() && start <= text.size())
      automaton.walk(text, lanes.states + offset + 1, start, found, same_after);
    return start <= text.size();
  }
};

}  // namespace graphynx::cpu
