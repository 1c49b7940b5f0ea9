#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx::regex {

// Both ends are included.
struct CodeRange {
  u32 first;
  u32 last;
};

inline constexpr u32 last_code = 0x10FFFF;

// The syntax tree of a regular expression.
struct Term {
  enum class Kind : u8 { sequence, choice, character, repeat, group, text_start, text_end, word_boundary };
  static constexpr u32 unbounded = ~u32{0};

  Kind kind = Kind::sequence;
  // A repeat and a group have one.
  std::vector<Term> parts = {};
  // What a character may be. The ranges are in order, and none touches the next.
  std::vector<CodeRange> codes = {};
  u32 least = 0;
  u32 most = 0;
  bool is_greedy = true;
  u32 group = 0;
};

// Parses the everyday part of RE2's syntax, and gives nothing for the rest: Unicode classes, case folding
// beyond ASCII, the flags `m` and `U`, and loops that can match nothing. RE2 must have accepted the pattern.
std::optional<Term> parse_terms(std::string_view source, std::string_view options);

// The text that a pattern matches, if it has no operators but the anchors at its ends.
struct PlainText {
  std::string text;
  bool is_at_start = false;
  bool is_at_end = false;
};
std::optional<PlainText> plain_text_of(const Term& pattern);
// The longest text that is seen to be in every match. It may be empty.
std::string required_text_of(const Term& pattern);
bool is_anchored_at_start(const Term& pattern);

}  // namespace graphynx::regex
