#pragma once

#include <array>
#include <bit>
#include <span>

#include "expr/regex/nfa.hpp"

// Finds matches and their groups in two passes, neither of which backtracks.
//
// A DFA first reads the text backwards. Its state at a position is the set of the NFA's nodes that can take the byte
// there and go on to a match. So this one pass shows every position at which a match starts. It has no branches, and
// the CPU runs it over many texts at once.
//
// A walk then goes forwards from a start. At each byte it takes the NFA's most preferred way among those that the
// DFA's state says will succeed. That is the way a backtracking matcher would end up on, so the match and its groups
// are RE2's. The choice depends only on the node and the state, and is looked up in the same table.
namespace graphynx::regex {

struct Automaton {
  // Stands before and after each text. UTF-8 has no such byte.
  static constexpr u8 separator = 0xFF;
  // From its lowest bits up, a move has the column of the next move, which is 0 at the end of the match; how many more
  // bytes than one it passes, where the pattern leaves no choice; and a bit for each slot of a group that it sets.
  static constexpr unsigned column_bits = 11;
  static constexpr unsigned skip_bits = 3;
  static constexpr unsigned slots_shift = column_bits + skip_bits;
  static constexpr u32 longest_skip = (1U << skip_bits) - 1;
  static_assert(slots_shift + 2 * most_groups <= 32);

  // A row for each state: the next state for each class of bytes, and then a move for each place in the NFA. A state is
  // the offset of its row, which is odd if a match starts just after the byte that led to it.
  std::vector<u32> table;
  std::array<u8, 256> classes;
  // The column of a match's first move, by the byte before the match.
  std::array<u16, 256> first_columns;

  // Sets `found` to the match that starts at `start`, and then its groups. `states` has the state at each byte of the
  // text and at its end. `same_after(at)` may tell how many of the next states equal that one.
  [[gnu::always_inline]] void walk(std::string_view text, const u16* states, std::size_t start,
                                   std::span<std::string_view> found, const auto& same_after) const {
    u32 slots[2 * most_groups];
    u32 set_slots = 0;
    std::size_t at = start;
    for (u32 column = first_columns[start == 0 ? separator : static_cast<u8>(text[start - 1])];; ++at) {
      const u32* const moves = table.data() + column;
      // Within a loop of the pattern the state seldom changes, and the same state gives the same move.
      while (moves[states[at]] == column) at += 1 + same_after(at);
      const u32 move = moves[states[at]];
      for (u32 bits = move >> slots_shift; bits != 0; bits &= bits - 1)
        slots[std::countr_zero(bits)] = static_cast<u32>(at);
      set_slots |= move >> slots_shift;
      column = move & ((1U << column_bits) - 1);
      if (column == 0) break;
      at += move >> column_bits & longest_skip;
    }
    found[0] = {text.data() + start, at - start};
    for (std::size_t group = 1; group < found.size(); ++group) {
      const u32* const ends = &slots[2 * group - 2];
      const bool took_part = (set_slots >> (2 * group - 2) & 1) != 0;
      found[group] = took_part ? std::string_view(text.data() + ends[0], ends[1] - ends[0]) : std::string_view();
    }
  }
};

// Empty if the DFA has too many states.
std::optional<Automaton> make_automaton(const Nfa& nfa);

}  // namespace graphynx::regex
