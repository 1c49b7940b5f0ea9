#include "expr/regex/nfa.hpp"

#include <ranges>

#include "base/portable.hpp"

namespace graphynx::regex {
namespace {

using NodeKind = Nfa::Node::Kind;

std::bitset<256> byte_range(u32 first, u32 last) {
  std::bitset<256> bytes;
  for (u32 byte = first; byte <= last; ++byte) bytes.set(byte);
  return bytes;
}

// Builds from the end to the start: each function is given the node that follows, and returns its own first node.
class NfaBuilder {
 public:
  std::optional<Nfa> build(const Term& pattern, bool is_whole) && {
    u32 first = add({NodeKind::accept});
    if (is_whole) first = add({NodeKind::text_end, first});
    first = add_term(pattern, first);
    if (is_whole) first = add({NodeKind::text_start, first});
    if (is_too_large()) return {};
    return Nfa{std::move(nodes_), first};
  }

 private:
  bool is_too_large() const { return nodes_.size() > Nfa::most_nodes; }

  u32 add(const Nfa::Node& node) {
    nodes_.push_back(node);
    return static_cast<u32>(nodes_.size() - 1);
  }
  u32 add_bytes(const std::bitset<256>& bytes, u32 next) { return add({NodeKind::byte, next, 0, 0, bytes}); }
  u32 add_split(u32 preferred, u32 other) { return add({NodeKind::split, preferred, other}); }

  u32 add_term(const Term& term, u32 next) {
    if (is_too_large()) return next;
    switch (term.kind) {
      case Term::Kind::sequence:
        for (const Term& part : std::views::reverse(term.parts)) next = add_term(part, next);
        return next;
      case Term::Kind::choice: return add_choice(term, next);
      case Term::Kind::character: return add_character(term.codes, next);
      case Term::Kind::repeat: return add_repeat(term, next);
      case Term::Kind::group:
        if (term.group > most_groups) return add_term(term.parts[0], next);
        next = add_term(term.parts[0], add({NodeKind::save, next, 0, 2 * term.group - 1}));
        return add({NodeKind::save, next, 0, 2 * term.group - 2});
      case Term::Kind::text_start: return add({NodeKind::text_start, next});
      case Term::Kind::text_end: return add({NodeKind::text_end, next});
      case Term::Kind::word_boundary: return add({NodeKind::word_boundary, next});
    }
    return next;
  }

  u32 add_choice(const Term& choice, u32 next) {
    u32 first = add_term(choice.parts.back(), next);
    for (const Term& part : std::views::reverse(choice.parts) | std::views::drop(1))
      first = add_split(add_term(part, next), first);
    return first;
  }

  // x{2,} is x x+, and x{2,4} is x x (x x?)?.
  u32 add_repeat(const Term& repeat, u32 next) {
    const Term& part = repeat.parts[0];
    const auto again_or_on = [&](u32 again) {
      return repeat.is_greedy ? Nfa::Node{NodeKind::split, again, next} : Nfa::Node{NodeKind::split, next, again};
    };
    u32 first = next;
    u32 required = repeat.least;
    if (repeat.most == Term::unbounded) {
      const u32 loop = add({NodeKind::split});
      const u32 body = add_term(part, loop);
      nodes_[loop] = again_or_on(body);
      first = required == 0 ? loop : body;
      required -= required == 0 ? 0 : 1;
    } else {
      for (u32 count = repeat.least; count < repeat.most; ++count) first = add(again_or_on(add_term(part, first)));
    }
    for (; required != 0; --required) first = add_term(part, first);
    return first;
  }

  u32 add_character(const std::vector<CodeRange>& codes, u32 next) {
    std::bitset<256> ascii;
    for (const CodeRange range : codes) ascii |= byte_range(range.first, std::min(range.last, 0x7FU));
    // The text is valid, so a set with all that is beyond ASCII need not count a character's bytes.
    if (!codes.empty() && codes.back().first <= 0x80 && codes.back().last == last_code) {
      const u32 tail = add_split(0, next);
      const u32 continuation = add_bytes(byte_range(0x80, 0xBF), tail);
      nodes_[tail].next = continuation;
      return add_bytes(ascii | byte_range(0xC2, 0xF4), tail);
    }
    u32 first = add_bytes(ascii, next);
    for (const CodeRange range : codes) {
      if (range.last >= 0x80) first = add_encodings({std::max(range.first, 0x80U), range.last}, next, first);
    }
    return first;
  }

  // Cuts the range until its codes have one size, and each of their bytes varies independently of the others.
  u32 add_encodings(CodeRange range, u32 next, u32 otherwise) {
    const auto [low, high] = range;
    const auto cut_after = [&](u32 code) {
      return add_encodings({range.first, code}, next, add_encodings({code + 1, range.last}, next, otherwise));
    };
    for (const u32 largest : {0x7FFU, 0xFFFFU}) {
      if (low <= largest && high > largest) return cut_after(largest);
    }
    for (const u32 tail : {0x3FU, 0xFFFU, 0x3FFFFU}) {
      if ((low & ~tail) == (high & ~tail)) break;
      if ((low & tail) != 0) return cut_after(low | tail);
      if ((high & tail) != tail) return cut_after((high & ~tail) - 1);
    }
    u8 lows[4];
    u8 highs[4];
    gx_put_code(lows, low);
    for (u32 at = gx_put_code(highs, high); at-- > 0;) next = add_bytes(byte_range(lows[at], highs[at]), next);
    return add_split(next, otherwise);
  }

  std::vector<Nfa::Node> nodes_;
};

}  // namespace

std::optional<Nfa> make_nfa(const Term& pattern, bool is_whole) { return NfaBuilder().build(pattern, is_whole); }

}  // namespace graphynx::regex
