#pragma once

#include <bitset>

#include "expr/regex/terms.hpp"

namespace graphynx::regex {

// Groups after these are matched, but cannot be asked for.
inline constexpr std::size_t most_groups = 9;

// A Thompson automaton over the bytes of valid UTF-8. Each of its cycles takes a byte.
struct Nfa {
  static constexpr std::size_t most_nodes = 512;

  struct Node {
    enum class Kind : u8 { accept, byte, split, save, text_start, text_end, word_boundary };

    Kind kind;
    u32 next = 0;
    // The way that a split takes only if `next` leads to no match.
    u32 other = 0;
    // A save notes the position: in slot 2g - 2 for the start of group g, and in the next for its end.
    u32 slot = 0;
    std::bitset<256> bytes = {};
  };

  std::vector<Node> nodes;
  u32 start = 0;
};

// Empty if it would have too many nodes. With `is_whole`, a match must span the text.
std::optional<Nfa> make_nfa(const Term& pattern, bool is_whole);

}  // namespace graphynx::regex
