#pragma once

#include <mutex>

#include "expr/regex/automaton.hpp"
#include "expr/regex/module.hpp"

namespace graphynx::regex {

// What a primitive gives in place of text that would be too long.
inline constexpr std::string_view too_long = "\xFF";

// A regular expression with its options. RE2 checks it and defines its matches. Threads may share one.
class Pattern {
 public:
  // Throws PipelineError.
  Pattern(std::string source, std::string options);

  // RE2 locks its cache of states for every match, so each thread has a matcher of its own. It lasts until the thread
  // asks for that of another pattern.
  const Matcher& matcher() const;
  // Null unless the pattern has an automaton, which is made at the first call.
  const Automaton* automaton(bool is_whole) const;

  std::size_t groups() const { return checked_->groups(); }
  // Empty if the replacement is valid.
  std::string what_is_wrong_with(std::string_view replacement) const {
    return checked_->what_is_wrong_with(replacement);
  }
  // Whether a replacement is made for all matches, and not just the first.
  bool is_global() const { return options_.find('g') != std::string::npos; }
  std::optional<PlainText> plain_text() const { return terms_ ? plain_text_of(*terms_) : std::nullopt; }
  const std::string& required_text() const { return required_text_; }
  bool is_anchored_at_start() const { return is_anchored_at_start_; }

 private:
  struct LazyAutomaton {
    std::once_flag once;
    std::optional<Automaton> made;
  };

  std::string source_;
  std::string options_;
  std::unique_ptr<Matcher> checked_;
  std::optional<Term> terms_;
  std::string required_text_;
  bool is_anchored_at_start_ = false;
  // By `is_whole`.
  mutable std::array<LazyAutomaton, 2> automata_;
};

// The pattern lasts as long as the process. Throws PipelineError.
const Pattern& compiled(std::string_view source, std::string_view options);

// A primitive takes a pattern as an integer.
inline i64 pattern_handle(const Pattern& pattern) { return reinterpret_cast<i64>(&pattern); }
// NOLINTNEXTLINE(performance-no-int-to-ptr)
inline const Pattern& pattern_of(i64 handle) { return *reinterpret_cast<const Pattern*>(handle); }

}  // namespace graphynx::regex
